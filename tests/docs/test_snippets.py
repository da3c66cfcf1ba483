"""Every snippet of the README and the docs runs, and prints what the page shows.

A page's blocks run in order, in one folder and one Python namespace, with the stand-ins of `conftest.py`.

- Output is shown under a `$ ` line, after `# prints`, or in a `text` block right after a Python one. In it,
  `…` stands for anything. A cell that either side marks with `?` is not compared, since that depends on the
  last digit of a weight; nor is what a model says whose training was cut short.
- The studio takes a free port on loopback, and `curl` is sent there.
- A `toml` block that starts with its name as a comment is saved as that file.
- A command that installs, rebuilds, measures, watches without end or needs a cluster only has its options
  parsed, here and where a sentence quotes it. A command that no rule covers fails.
"""

import argparse
import doctest
import os
import re
import runpy
import shlex
import shutil
import subprocess
import sys
import sysconfig
import tomllib
from contextlib import ExitStack
from pathlib import Path
from unittest import mock

import pytest
from markdown_it import MarkdownIt

from digitry.cli.app import app

ROOT = Path(__file__).resolve().parents[2]
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
PAGES = [page.relative_to(ROOT).as_posix() for page in (*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md"))]
each_page = pytest.mark.parametrize("page", sorted(PAGES))

DATA = {"text", "csv", "json", "toml", "ini"}
ONLY_PARSED = re.compile(
    r"pip |dask |python (scripts/|-m benchmarks)|digitry .*--scheduler|digitry watch (?!.*--count)"
)
RUN = re.compile(r"(\w+=\$\()?digitry |curl |python examples/|(cat|head|ls|wc) ")
PEERS = ["jax", "minisom", "optax", "rapidocr", "torch"]


def commands(block):
    """The commands of a shell block, each with the output that it shows, or None."""
    text = block.content.replace("\\\n", "")
    if block.info == "console":
        assert text.startswith("$ ")
        return [(line, shown or None) for line, shown in re.findall(r"\$ (.*)\n((?:(?!\$ ).*\n)*)", text)]
    lines = re.findall(r"^([^#\n].*?)(?:\s+# (?:prints (.*)|.*))?$", text, re.MULTILINE)
    return [(line, shown or None) for line, shown in lines]


def agrees(shown, output):
    """
    >>> agrees("1,?2,3\\n…", "1,7,?3\\n4\\n5"), agrees("1,2", "1,7"), agrees("1\\n2", "1")
    (True, False, False)
    """
    ours, theirs = (
        re.split(r"([,\n])", " ".join(re.split(r"[ \t]+", text.strip()))) for text in (shown, output)
    )
    for place, cells in enumerate(zip(ours, theirs, strict=False)):
        if any(cell.startswith("?") for cell in cells) and cells[0] != "…":
            ours[place] = theirs[place] = "?"
    wanted = "".join(ours).replace("…", "...")
    return doctest.OutputChecker().check_output(wanted, "".join(theirs), doctest.ELLIPSIS)


class Parsed(Exception):
    """Stops a program once it has accepted its options."""


def parse_only(line):
    match shlex.split(line.removesuffix("&"), comments=True):
        case ["digitry", name, *arguments]:
            group = app
            group.commands[name].make_context(name, arguments, parent=group.context_class(group))
        case ["dask", name, *arguments]:
            runpy.run_module(f"distributed.cli.dask_{name}")["main"].make_context(name, arguments)
        case ["pip", "install", target] | ["pip", "install", "--no-compile", target]:
            # On PyPI, the project's bare name would be someone else's package.
            source = re.fullmatch(r"\.(?:\[(.+)\])?|git\+file:.*|.*\.whl", target)
            assert source, "installs by name"
            assert not source[1] or set(source[1].split(",")) <= PROJECT["optional-dependencies"].keys()
        case ["pip", "uninstall", "--yes", *_] | ["pip", "wheel", "--no-deps", "."]:
            pass  # scripts/check_install.py runs these.
        case ["python", "-m", module, *arguments]:
            path = ROOT / module.replace(".", "/")
            parse_program(path / "__main__.py" if path.is_dir() else path.with_suffix(".py"), arguments)
        case ["python", script, *arguments]:
            parse_program(ROOT / script, arguments)
        case _:
            pytest.fail(f"there is no rule to parse {line}")


def parse_program(path, arguments):
    source, parse = path.read_text("utf-8"), argparse.ArgumentParser.parse_args
    if not arguments:
        return

    def parse_and_stop(parser):
        parse(parser, arguments)
        raise Parsed

    # A program with no parser would not stop.
    helpers = [file for file in path.parent.glob("*.py") if f"{file.stem} import" in source]
    assert any("parse_args()" in file.read_text("utf-8") for file in [path, *helpers]), "takes no options"
    with pytest.MonkeyPatch.context() as patch, mock.patch.dict(os.environ), pytest.raises(Parsed):
        patch.syspath_prepend(path.parent if path.parent.name == "scripts" else ROOT)
        patch.setattr(argparse.ArgumentParser, "parse_args", parse_and_stop)
        for peer in PEERS:  # The tests do not install them.
            patch.setitem(sys.modules, peer, None)
        runpy.run_path(str(path), run_name="__main__")


class Walk(ExitStack):
    """A reader's way through one page."""

    def __init__(self, cli, capsys, stand_ins, shortened):
        super().__init__()
        self.cli, self.capsys, self.stand_ins, self.shortened = cli, capsys, stand_ins, shortened
        self.names, self.weak_models, self.port = {}, set(), None
        path = os.pathsep.join([sysconfig.get_path("scripts"), os.environ["PATH"]])
        self.variables = os.environ | {"PATH": path, "SERVER": "127.0.0.1", "TOKEN": "x", "no_proxy": "*"}

    def provide(self, text):
        """Make the user's files that a snippet names, but not those that it writes."""
        for name in re.findall(r"[\w.-]+", re.sub(r"(-o |--output |> |save\()\S+", "", text)):
            if name in self.stand_ins and not Path(name).exists():
                self.stand_ins[name](Path(name))

    def python(self, source, shown, where):
        code = compile(source, where, "exec")
        if "scheduler=" in source:
            return
        self.provide(source)
        self.capsys.readouterr()
        exec(code, self.names)
        output = self.capsys.readouterr().out
        assert not shown or agrees(shown, output), f"{where} printed:\n{output}"
        lines = iter(output.splitlines())
        for claim in re.findall(r"# prints (.*)", source):
            assert any(agrees(claim, line) for line in lines), f"{where} printed:\n{output}"

    def command(self, line, shown):
        if ONLY_PARSED.match(line):
            return parse_only(line)
        assert RUN.match(line), f"there is no rule for {line}"
        self.provide(line)
        words = shlex.split(line, comments=True)
        if words[:2] == ["digitry", "studio"]:
            return self.studio(words[2:])
        # In this process it starts at once, and its training can be cut short.
        plain = words[0] == "digitry" and not set("|<>&$;") & set(line)
        status, output, messages = self.cli(*words[1:]) if plain else self.shell(line)
        may_be_unsure = re.match(r"digitry (read|classify|table|watch) [^|]*$", line)
        assert status in ((0, 1) if may_be_unsure else (0,)), f"{line}\n{messages}"
        if words[:2] == ["digitry", "train"] and self.shortened:
            self.weak_models.add(words[words.index("-o") + 1])
        if shown and not self.weak_models & set(words):
            assert agrees(shown, output), f"{line} printed:\n{output}{messages}"

    def shell(self, line):
        for program in {"bash"} | {"curl", "jq"} & set(line.split()):
            if not shutil.which(program):
                pytest.skip(f"the page needs {program}")
        for host in re.findall(r"https?://([^/]*)", line):
            assert self.port and host in ("127.0.0.1:8765", "$SERVER:8765"), (
                "no studio has been started there"
            )
        bash = [shutil.which("bash"), "-c", line.replace(":8765", f":{self.port}")]
        ran = subprocess.run(bash, env=self.variables, capture_output=True, encoding="utf-8", timeout=600)
        return ran.returncode, ran.stdout, ran.stderr

    def studio(self, arguments):
        self.close()
        ours = ["--host", "127.0.0.1", "--port", "0", "--no-browser", "--folder", "studio"]
        command = [sys.executable, "-m", "digitry", "studio", *arguments, *ours]
        process = self.enter_context(subprocess.Popen(command, stderr=subprocess.PIPE, encoding="utf-8"))
        self.callback(process.terminate)
        greeting = process.stderr.readline()
        assert "The studio is at" in greeting
        self.port = re.search(r":(\d+)/", greeting)[1]


def tokens(page):
    return MarkdownIt().enable("table").parse((ROOT / page).read_text("utf-8"))


@each_page
@pytest.mark.filterwarnings("error::sklearn.exceptions.ConvergenceWarning")
def test_a_page_runs_as_written(page, folder, cli, capsys, stand_ins, shortened):
    blocks = tokens(page)
    with Walk(cli, capsys, stand_ins, shortened) as walk:
        for block, following in zip(blocks, [*blocks[1:], None], strict=True):
            if block.info == "toml" and (name := re.match(r"# (\S+)\n", block.content)):
                Path(name[1]).write_text(block.content, "utf-8")
            if block.type != "fence" or block.info in DATA | {""}:
                continue
            if block.info == "python":
                shown = following.content if following and following.info == "text" else None
                walk.python("\n" * (block.map[0] + 1) + block.content, shown, str(ROOT / page))
            else:
                assert block.info in ("sh", "console"), f"there is no rule for a block of {block.info}"
                for line, shown in commands(block):
                    walk.command(line, shown)


@each_page
def test_the_commands_that_a_page_quotes_have_those_options(page):
    for token in tokens(page):
        for line in (part.content for part in token.children or () if part.type == "code_inline"):
            if mention := re.match(r"digitry ([a-z]+)(.*)", line):
                known = {name for each in app.commands[mention[1]].params for name in each.opts}
                assert set(re.findall(r"--[a-z-]+", mention[2])) <= known | {"--help"}, line
            elif ONLY_PARSED.match(line) and not re.search(
                r"\b[A-Z]{3,}\b", line
            ):  # capitals are placeholders
                parse_only(line)
