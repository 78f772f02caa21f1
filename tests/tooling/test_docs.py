"""Runs the Python and Go blocks of the README and the docs."""

import re
import shutil
import sys
import textwrap
from typing import NamedTuple

import pytest
from processes import ROOT, output_of

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]

# What a block imports or calls into, and the module whose absence skips that block.
OPTIONAL = {
    r"\b(import|from) torch\b|\btorch[.(]": "torch",
    r"\b(import|from) dask\b|\b(dask|da)\.": "dask.array",
    r"\b(import|from) (dask\.)?distributed\b": "distributed",
    r"\bimport pandas\b": "pandas",
    r"\bimport polars\b": "polars",
}


class Block(NamedTuple):
    line: int  # The lines of the page before it.
    code: str


def blocks(text, language):
    fenced = re.finditer(rf"^( *)```{language}\b.*\n((?s:.*?))^\1```", text, re.MULTILINE)
    return [Block(text.count("\n", 0, m.start(2)), textwrap.dedent(m[2])) for m in fenced]


def blocks_of(page, language):
    return blocks(page.read_text(encoding="utf-8"), language)


def run_python(page_blocks, extra, folder):
    """Run blocks as one script with the page's line numbers. Then skip, if any was left out."""
    script, skipped = "", None
    for line, code in page_blocks:
        statements = re.sub(r"#.*", "", code)
        try:
            for pattern, module in OPTIONAL.items():
                if re.search(pattern, statements):
                    extra(module)
        except pytest.skip.Exception as reason:
            skipped = reason
        else:
            script += "\n" * (line - script.count("\n")) + code
    (folder / "page.py").write_text(script, encoding="utf-8")
    output_of(sys.executable, "page.py", folder=folder)
    if skipped:
        pytest.skip(f"the other blocks pass, but {skipped}")


@pytest.mark.parametrize("page", [p for p in PAGES if blocks_of(p, "python")], ids=lambda p: p.name)
def test_the_python_of_a_page_runs(page, extra, tmp_path):
    run_python(blocks_of(page, "python"), extra, tmp_path)


@pytest.mark.skipif(not shutil.which("go"), reason="needs Go")
@pytest.mark.parametrize(
    "code",
    [
        pytest.param(code, id=f"{page.name}:{line}")
        for page in PAGES
        for line, code in blocks_of(page, "go")
    ],
)
def test_a_go_block_prints_what_its_comments_say(code, tmp_path):
    run_go(code, tmp_path)


def run_go(code, folder):
    """Run a program in which each line that prints ends in a comment with its output."""
    promised = re.findall(r"fmt\.Print.*?(?:// (.*))?$", code, re.MULTILINE)
    # A file outside the module may import its packages, though not the internal ones.
    (folder / "main.go").write_text(code, encoding="utf-8")
    printed = output_of("go", "run", folder / "main.go", folder=ROOT)
    assert promised and printed.splitlines() == promised


@pytest.mark.skipif(not shutil.which("go"), reason="needs Go")
def test_a_go_block_that_prints_an_error_fails(tmp_path):
    code = 'package main\nimport "fmt"\nfunc main() {\nfmt.Println(fmt.Errorf("no")) // <nil>\n}'
    with pytest.raises(AssertionError, match="<nil>"):
        run_go(code, tmp_path)


def test_a_broken_block_fails_at_its_line_of_the_page(extra, tmp_path):
    page = (
        "Text\n```python\na = 1\n```\n```sh\nls\n```\n- Item\n  ```python\n  assert a == 2\n  ```"
    )
    with pytest.raises(AssertionError, match=r"line 10, in <module>\s+assert a == 2"):
        run_python(blocks(page, "python"), extra, tmp_path)
