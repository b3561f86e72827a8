"""Other tools' scores, as methods for `legibly bench`. They are not dependencies of legibly."""


def document_quality(image):
    import document_quality

    return document_quality.assess(image).score


def doc_qual(image):
    from doc_qual import compute_doc_qual_score

    return compute_doc_qual_score(image[..., ::-1].copy(), verbose=False).ocr_score
