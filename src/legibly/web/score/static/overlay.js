// The readability map and the page's outline, drawn over a picture of the same shape.

export function shape(tag, attributes = {}, ...children) {
  const node = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...children);
  return node;
}

function cell(readable, x, y) {
  const fill = readable < 0.4 ? "#d7301f" : readable < 0.75 ? "#f0a020" : "#2563a8";
  return shape("rect", { x, y, width: 1, height: 1, fill, opacity: 0.45 - 0.3 * readable });
}

/** `width` and `height` are those of the image that was scored. */
export function draw(svg, { readability, corners }, width, height) {
  svg.setAttribute("viewBox", `0 0 ${width} ${height}`);
  svg.replaceChildren();
  if (readability) {
    const transform = `scale(${width / readability[0].length} ${height / readability.length})`;
    const cells = readability.flatMap((row, y) =>
      row.flatMap((readable, x) => (readable === null ? [] : cell(readable, x, y))),
    );
    svg.append(shape("g", { transform }, ...cells));
  }
  if (corners) svg.append(shape("polygon", { points: corners.join(" ") }));
}
