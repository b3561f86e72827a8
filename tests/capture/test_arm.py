"""The arm against a mock controller on loopback."""

from contextlib import closing
from dataclasses import replace

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from legibly.capture.arm import Arm, ArmSettings, Mount, checked_moves, moves_of
from legibly.capture.fanuc import move_command
from legibly.capture.plan import make_plan
from legibly.capture.pose import Pose
from legibly.capture.protocol import read_protocol, read_toml
from legibly.capture.rig import Obstacle, Photo, RigError, ShotError
from legibly.errors import InputError, UsageError


@pytest.fixture
def settings(arm_file):
    return read_toml(arm_file, ArmSettings)


@pytest.fixture
def plan(protocol_file):
    return make_plan(read_protocol(protocol_file))


@pytest.fixture
def arm(settings, plan):
    with closing(Arm(settings, plan)) as arm:
        yield arm


@pytest.fixture
def run_with_arm(cli, arm_file, protocol_file, tmp_path):
    files = "--arm", arm_file, "--protocol", protocol_file, "-o", tmp_path / "out"
    return lambda *more, **options: cli("capture", "run", "--rig", "real", *files, *more, **options)


def test_a_move_has_the_drivers_columns():
    assert move_command([350, -1.5, -0.0, 180, 0, 1e-9], 50, 20) == (
        "movep:0050:0020:000:1:6:+000350.000000:-000001.500000:+000000.000000"
        ":+000180.000000:+000000.000000:+000000.000000"
    )


@pytest.mark.parametrize("seed", range(5))
def test_the_lens_looks_at_the_page_from_the_planned_distance(settings, plan, seed):
    rng = np.random.default_rng(seed)
    mount = Mount(offset_mm=rng.uniform(-60, 60, 3).tolist(), turn_deg=rng.uniform(-180, 180))
    turn_deg, (yaw, pitch) = rng.uniform(-180, 180), rng.uniform(-30, 30, 2)
    settings = settings.model_copy(update={"mounts": {"Pixel": mount}, "page_turn_deg": turn_deg})
    [move] = moves_of(replace(plan[0], pose=Pose(350, yaw, pitch)), settings)
    tool = Rotation.from_euler("xyz", move.target[3:], degrees=True)
    lens, sight = move.target[:3] + tool.apply(np.array(mount.offset_mm)), tool.apply([0, 0, 1])
    assert lens + 350 * sight == pytest.approx(settings.page_mm, abs=1e-6)
    assert -sight[2] == pytest.approx(np.cos(np.radians(yaw)) * np.cos(np.radians(pitch)))


def test_the_arm_has_no_default_address(arm_file):
    arm_file.write_text(arm_file.read_text().replace('host = "127.0.0.1"', ""))
    with pytest.raises(InputError, match="host: Field required"):
        read_toml(arm_file, ArmSettings)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"workspace_min_mm": (400, -200, 250)}, "a10_b0_swipe.jpg: X 390.0 mm is outside"),
        ({"max_speed_mm_s": 90}, "100 mm/s is over"),
        ({"max_turn_deg": 5}, "10 degrees is over"),
        ({"timeout_s": 0.5}, "longer than timeout_s"),
        ({"mounts": {"Other": Mount()}}, r"needs \[mounts.Pixel\]"),
    ],
)
def test_the_whole_plan_is_checked_before_connecting(settings, plan, fanuc, change, message):
    with pytest.raises(UsageError, match=message):
        Arm(settings.model_copy(update=change), plan)
    assert fanuc.connections == 0


def test_smartdoc_qa_needs_few_different_moves(settings):
    mounts = {"Samsung": Mount(offset_mm=(40, 0, 10)), "Nokia": Mount(offset_mm=(-40, 0, 10))}
    moves = checked_moves(
        make_plan(read_protocol()), settings.model_copy(update={"mounts": mounts})
    )
    assert len(moves) == 2 * (5 + 2 * 5 + 2)  # poses, and the ends of six sweeps, for each phone


def test_a_dry_run_and_a_refused_confirmation_touch_nothing(run_with_arm, fanuc, tmp_path):
    dry = run_with_arm("--dry-run")
    assert (dry.returncode, dry.stdout.count(".jpg")) == (0, 6)
    assert run_with_arm(input="\n").returncode == 2
    assert run_with_arm(input="").returncode == 2
    assert fanuc.connections == 0
    assert not (tmp_path / "out").exists()


def test_a_move_is_read_back_and_not_made_twice(arm, plan, fanuc):
    assert arm.move(plan[0])["arm_z_mm"] == arm.move(plan[1])["arm_z_mm"] == 350
    assert len(fanuc.moves) == 1


def test_an_unchecked_move_is_never_sent(arm, plan, fanuc):
    with pytest.raises(RigError, match="not in the plan"):
        arm.move(replace(plan[0], pose=Pose(300)))
    assert not fanuc.moves


def test_an_arm_that_stands_outside_the_workspace_is_left_there(arm, plan, fanuc):
    fanuc.place[2] = 20
    with pytest.raises(Obstacle, match="Jog"):
        arm.move(plan[0])
    assert not fanuc.moves


def test_a_sweep_does_not_start_from_outside_the_workspace(arm, plan, fanuc):
    arm.move(plan[2])
    fanuc.place[2] = 20
    with pytest.raises(Obstacle, match="Jog"):
        arm.sweep(plan[2], lambda: Photo(b"", {}))
    assert len(fanuc.moves) == 1


@pytest.mark.parametrize("stalled_move", [1, 2])
def test_a_sweep_that_ends_in_the_wrong_place_ends_the_run(arm, plan, fanuc, stalled_move):
    fanuc.stall_at_move = stalled_move
    with pytest.raises(RigError, match="away from its target"):
        arm.sweep(plan[2], lambda: Photo(b"", {}))
    assert len(fanuc.moves) == stalled_move


def test_the_camera_fires_in_mid_motion(arm, plan, fanuc):
    photo = arm.sweep(plan[2], lambda: Photo(b"", {"moving": fanuc.is_moving}))
    assert photo.read_back["moving"]
    assert [(target[0], speed) for target, speed in fanuc.moves] == [(450, 80), (550, 100)]
    with pytest.raises(ShotError, match="stopped before"):
        arm.sweep(plan[2], lambda: Photo(b"", {}, shutter_s=30))


@pytest.mark.parametrize("hanging_move", [1, 2, 3])
def test_a_move_that_timed_out_is_never_sent_again(settings, plan, fanuc, hanging_move):
    def fail():
        raise ShotError("a fault that would otherwise be retried")

    def shoot():
        arm.move(plan[2])
        arm.sweep(plan[2], fail)

    fanuc.hang_at_move = hanging_move
    arm = Arm(settings.model_copy(update={"timeout_s": 1}), plan)
    with pytest.raises(RigError, match="did not answer"):
        shoot()
    with pytest.raises(RigError):
        shoot()
    assert (len(fanuc.moves), fanuc.connections) == (hanging_move, 1)
