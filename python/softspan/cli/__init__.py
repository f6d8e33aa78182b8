"""The `softspan` command. Each command imports what is slow to load only when it runs."""

import click

import softspan
from softspan.cli import calibrate, demo, edit, evaluate, fit, info, predict
from softspan.cli.console import Program

__all__ = ["main"]


@click.group(
    "softspan",
    cls=Program,
    context_settings={"help_option_names": ["-h", "--help"], "show_default": True},
)
@click.version_option(softspan.__version__)
def main() -> None:
    """Recognise an object, face or speaker from a set of frames.

    \b
      softspan fit photos/ -o model
      softspan predict model new_object/

    photos/ holds one folder for each class. In it, each set is a folder of images, a video, a
    multi-page image or a .npy file; loose images make one set.
    """


for command in (
    fit.fit,
    predict.predict,
    evaluate.evaluate,
    edit.enrol,
    edit.forget,
    calibrate.calibrate,
    info.info,
    demo.demo,
):
    main.add_command(command)
