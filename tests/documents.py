"""Generated files for the merge: a base and two sides' versions, with checks that share no code with the tool.

Each generator takes a `random.Random`, and returns the three texts.
"""

import ast
import copy
import json
import re
import subprocess
import unicodedata
from itertools import count, pairwise

import yaml

# Every sentence of a language has the same shape, so all are near-duplicates but for the label in the second slot.
LANGUAGES = {
    "plain": (" ", ".", [["On"], [], ["wash", "dry"], ["the"], ["old", "new"], ["cups", "pots"], ["after"], ["tea"]]),
    "combining marks": (
        " ",
        ".",
        [
            [unicodedata.normalize("NFD", word) for word in slot]
            for slot in (["À"], [], ["préparer", "réparer", "prélever"], ["le"], ["thé", "café"], ["très"], ["tôt"])
        ],
    ),
    "no spaces": ("", "\u3002", [["在"], [], ["清洗", "擦干"], ["旧的", "新的"], ["杯子", "茶壶"], ["之后"], ["休息"]]),
}
LABEL, MARK = re.compile(r"L\d+z"), re.compile(r"(?:our|their)\d+z")


class Markdown:
    """A sentence is its label and its words. A side edits one by adding a word of its own, or by swapping a word."""

    def __init__(self, dice, language, alike):
        self.dice, self.numbers, self.alike = dice, count(), alike
        self.space, self.stop, self.slots = LANGUAGES[language]
        self.marks = {}
        """The label of the sentence in which each side's word was written."""

    def sentence(self):
        label = f"L{next(self.numbers)}z"
        words = [self.dice.choice(slot) if slot else label for slot in self.slots]
        return words if self.alike else [*words[:3], *[f"w{next(self.numbers)}z" for _ in range(5)]]

    def versions(self):
        choose = self.dice.choice
        kinds = [choose(["paragraph", "lines", "bullets", "steps", "table"]) for _ in range(choose([1, 2, 3]))]
        base = {
            "header": {"name": "tea", "description": "Brew tea.", "license": "MIT"},
            "blocks": [[kind, 1, [self.sentence() for _ in range(choose([2, 3, 5]))]] for kind in kinds],
        }
        return tuple(map(self.text, (base, self.edited(base, "our"), self.edited(base, "their"))))

    def edited(self, base, side):
        document, dice = copy.deepcopy(base), self.dice
        for _ in range(dice.choice([1, 1, 2, 3])):
            block = dice.choice(document["blocks"])
            sentences = block[2]
            at = dice.randrange(len(sentences))
            how = dice.choice(["mark"] * 4 + ["swap", "swap", "add", "add", "cut", "move", "key", "column"])
            if how == "mark":
                mark = f"{side}{next(self.numbers)}z"
                self.marks[mark] = next(filter(LABEL.fullmatch, sentences[at]))
                sentences[at].insert(dice.randint(2, len(sentences[at])), mark)
            elif how == "swap" and not MARK.fullmatch(sentences[at][slot := dice.randrange(2, len(self.slots))]):
                sentences[at][slot] = dice.choice(self.slots[slot])
            elif how == "add":
                sentences.insert(at + dice.randint(0, 1), self.sentence())
            elif how in ("cut", "move") and len(sentences) > 1:
                taken, others = sentences.pop(at), dice.choice(document["blocks"])[2]
                if how == "move":
                    others.insert(dice.randint(0, len(others)), taken)
            elif how == "key":
                keys = list(document["header"].items())
                keys.insert(dice.randint(0, len(keys)), (dice.choice(["model", "name", "license"]), side))
                document["header"] = dict(keys)
            elif how == "column":
                block[1] += 1
        return document

    def text(self, document):
        parts = ["---\n" + "".join(f"{key}: {value}\n" for key, value in document["header"].items()) + "---\n"]
        for number, (kind, columns, sentences) in enumerate(document["blocks"]):
            said = [self.space.join(words) + self.stop for words in sentences]
            lines = {
                "paragraph": [self.space.join(said)],
                "lines": said,
                "bullets": [f"- {sentence}" for sentence in said],
                "steps": [f"{step}. {sentence}" for step, sentence in enumerate(said, 1)],
                "table": [
                    "| Job |" + " Cups |" * columns,
                    "|---|" + "---|" * columns,
                    *[f"| {sentence} |" + " 2 |" * columns for sentence in said],
                ],
            }[kind]
            parts.append(f"## Part {'ABC'[number]}\n\n" + "".join(f"{line}\n" for line in lines))
        return "\n".join(parts)

    def misplaced(self, text):
        """The words of a side that stand in another sentence than the one in which they were written."""
        return [
            mark
            for sentence in re.split(f"[{self.stop}\n]", text)
            for mark in MARK.findall(sentence)
            if LABEL.findall(sentence) != [self.marks[mark]]
        ]


def is_markdown(text):
    _, header, body = text.split("---\n", 2)
    for block in body.split("\n\n"):
        steps = [int(number) for number in re.findall(r"(?m)^(\d+)\. ", block)]
        if any(after != step + 1 for step, after in pairwise(steps)):
            return False
        if len({line.count("|") for line in block.splitlines()}) > 1:
            return False
    return is_yaml(header)


def data(dice):
    def value(depth):
        return {dice.choice("abcdefg"): value(depth - 1) for _ in range(4)} if depth and dice.random() < 0.6 else 1

    def edited(document):
        document = holder = copy.deepcopy(document)
        while (inner := [it for it in holder.values() if isinstance(it, dict)]) and dice.random() < 0.5:
            holder = dice.choice(inner)
        for _ in range(dice.choice([1, 2])):
            items = list(holder.items())
            at = dice.randint(0, len(items))
            items[at : at + dice.randint(0, 1)] = [(dice.choice("xyab"), dice.randint(2, 9))][: dice.randint(0, 2)]
            holder.clear()
            holder.update(items)
        return document

    base = {name: value(2) for name in "abcde"}
    return base, edited(base), edited(base)


def json_texts(dice):
    return tuple(json.dumps(document, indent=2) + "\n" for document in data(dice))


def yaml_texts(dice):
    return tuple(yaml.safe_dump(document, sort_keys=False) for document in data(dice))


def _refusing_twins(pairs):
    if len(dict(pairs)) < len(pairs):
        raise ValueError(pairs)


def is_json(text):
    try:
        json.loads(text, object_pairs_hook=_refusing_twins)
    except ValueError:
        return False
    return True


def is_yaml(text):
    class Loader(yaml.CBaseLoader):
        def construct_mapping(self, node, deep=False):
            _refusing_twins([(name.value, None) for name, _ in node.value])
            return super().construct_mapping(node, deep)

    try:
        yaml.load(text, Loader)
    except (ValueError, yaml.YAMLError):
        return False
    return True


def programs(dice):
    """A statement is a name, or a list of statements under a condition, or two such lists with an else."""
    names = count()

    def body(depth):
        return [
            {"test": next(names), "then": body(depth - 1), "else": []} if depth and dice.random() < 0.4 else next(names)
            for _ in range(dice.randint(1, 4))
        ]

    def edited(program):
        program = copy.deepcopy(program)
        for _ in range(dice.choice([1, 2])):
            holder = program
            while (inner := [it for it in holder if isinstance(it, dict)]) and dice.random() < 0.6:
                holder = dice.choice(inner)["then"]
            at, how = dice.randrange(len(holder)), dice.choice(["add", "cut", "cut", "wrap", "unwrap", "else"])
            if how == "add":
                holder.insert(at, next(names))
            elif how == "cut" and len(holder) > 1:
                del holder[at]
            elif how == "wrap":
                holder[at : at + 3] = [{"test": next(names), "then": holder[at : at + 3], "else": []}]
            elif isinstance(holder[at], dict) and how == "unwrap":
                holder[at : at + 1] = holder[at]["then"]
            elif isinstance(block := holder[at], dict) and len(block["then"]) > 1:
                block["else"].insert(0, block["then"].pop())
        return program

    base = body(2)
    return base, edited(base), edited(base)


def _indented(lines, indent):
    return (line and indent + line for line in lines)


def _lines(program, words, indent):
    call, condition, otherwise, end = words
    for statement in program:
        if isinstance(statement, int):
            yield from (call.format(statement), "", f"# About {statement}.", "")
            continue
        yield condition.format(statement["test"])
        yield from _indented(_lines(statement["then"], words, indent), indent)
        if statement["else"]:
            yield otherwise
            yield from _indented(_lines(statement["else"], words, indent), indent)
        yield from end


def python_texts(dice):
    words = ("step{}()", "if ready{}:", "else:", [])
    base, *sides = ("\n".join(_lines(program, words, "    ")) + "\n" for program in programs(dice))
    helper = "def helper():\n    pass\n"
    return base, *(dice.choice([text, text, helper + text, text + helper]) for text in sides)


def shell_texts(dice):
    """With no indent, so that a side can wrap lines without changing them."""
    words = ("step{} --now", "if ready{}; then", "else", ["fi"])
    return tuple("\n".join(_lines(program, words, "")) + "\n" for program in programs(dice))


def is_python(text):
    try:
        ast.parse(text)
    except SyntaxError:
        return False
    return text.count("def helper") < 2


def is_shell(text):
    return subprocess.run(["bash", "-n"], input=text.encode(), capture_output=True).returncode == 0
