from pathlib import Path

import pytest

from pgp import cli
from pgp.files import atomic, new_run_folder

YOLOV5_FLAGS = {
    "train": "--data d --weights w --cfg c --hyp h --epochs 1 --batch 2 --img 3 --resume --cache --workers 0 --seed 1 "
    "--patience 0 --optimizer AdamW --cos-lr --freeze 0 1 --save-period 2 --noval --noplots --device 0,1",
    "val": "--data d --weights w --batch-size 2 --img-size 3 --conf 0.1 --iou 0.5 --max-det 9 --task test --verbose "
    "--save-txt --save-conf --save-json --half --project p --name n --exist-ok",
    "detect": "--weights w --source s --imgsz 480 640 --conf-thres 0.1 --iou-thres 0.5 --max-det 9 --save-txt "
    "--save-conf --save-crop --save-csv --nosave --classes 0 2 --agnostic --line-thickness 1 --hide-labels "
    "--hide-conf --half",
    "export": "--weights w --include onnx --imgsz 320 --batch-size 2 --dynamic --opset 17 --simplify",
}


@pytest.mark.parametrize("verb", YOLOV5_FLAGS)
def test_yolov5s_flags_are_understood(verb):
    options = cli.COMMANDS[verb].options
    given = options.parse(YOLOV5_FLAGS[verb].split(), verb)
    assert len(given) == YOLOV5_FLAGS[verb].count("--")
    assert options.of(given).weights == "w"


@pytest.mark.parametrize("verb", cli.COMMANDS)
def test_help(verb, capsys):
    with pytest.raises(SystemExit, match="0"):
        cli.main([verb, "--help"])
    assert f"usage: pgpnet {verb}" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("train --data demo.yaml --evolve 300", "YOLOv5's --evolve is not supported. Call"),
        ("train --data demo.yaml --local_rank 0", "torchrun"),
        ("val --save-hybrid", "mixes the labels"),
        ("export --weights w.pt --include engine", "onnx"),
        ("train", "--data is needed"),
        ("train --data vaipe.yml", "Did you mean vaipe.yaml"),
        ("train --data demo.yaml --epochs 0", "--epochs is 0"),
        ("train --data demo.yaml --device 9", "--device 9 is not available"),
        ("train --resume", "no last.pt"),
        ("detect", "--source is needed"),
        ("detect --weights w.onnx --source a.jpg", "a.jpg does not exist"),
        ("detect --weights w.onnx --source .", "holds no photos"),
        ("detect --weights w.onnx --source a.jpg --conf 25", "from 0 to 1"),
        ("detect --weights w.onnx --source https://example.org/a.jpg", "nothing is downloaded"),
        ("detetc", "Did you mean detect"),
    ],
)
def test_mistakes_get_a_message_and_leave_nothing_behind(line, message, capsys):
    assert cli.main(line.split()) == 1
    assert message in capsys.readouterr().err
    assert not Path("runs").exists()


def test_run_folders_count_up():
    assert [new_run_folder("runs", "exp", ok).name for ok in (False, False, False, True)] == [
        "exp",
        "exp2",
        "exp3",
        "exp",
    ]


def test_a_failed_write_keeps_the_old_file():
    Path("last.pt").write_text("old")
    with pytest.raises(KeyboardInterrupt), atomic(Path("last.pt")) as temporary:
        temporary.write_text("half")
        raise KeyboardInterrupt
    assert [path.read_text() for path in Path().iterdir()] == ["old"]
