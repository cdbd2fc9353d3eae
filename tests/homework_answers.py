"""The homework's pages, and its engine as the answers build it."""

import re
from pathlib import Path

HOMEWORK = Path(__file__).parents[1] / "homework"


def blocks_by_heading(page):
    sections = re.split(r"^#+ ", (HOMEWORK / page).read_text("utf-8"), flags=re.M)[1:]
    code = re.compile(r"^```py(?:thon)?\n(.*?)^```", re.S | re.M)
    return {section.splitlines()[0]: code.findall(section) for section in sections}


def numbered(blocks):
    return {heading: code for heading, code in blocks.items() if heading[0].isdigit()}


GUIDE = blocks_by_heading("README.md")
ANSWERS = numbered(blocks_by_heading("../teachers/answers.md"))


def source_after(stages):
    """The skeleton, once the first answers are pasted in below what they replace."""
    source = (HOMEWORK / "my_engine.py").read_text("utf-8")
    for (answer,) in list(ANSWERS.values())[:stages]:
        functions, methods = answer.split("class MyValue:")
        source = source.replace("class MyValue:", functions + "class MyValue:")
        source = source.replace("if __name__", methods + "if __name__")
    return source


def network_source():
    """The skeleton of part 2, with the demo's classes pasted in below those that they replace."""
    demo = (HOMEWORK.parent / "demos/from_scratch.py").read_text("utf-8")
    classes = demo[demo.index("class Neuron") : demo.index("def train")].replace("Node", "MyValue")
    skeleton = (HOMEWORK / "my_network.py").read_text("utf-8")
    return skeleton.replace("if __name__", classes + "if __name__")


def skeleton_after(stages):
    names = {"__name__": "my_engine"}
    exec(source_after(stages), names)
    return names
