#!/usr/bin/env bats
# What can be checked of the manual without running it.
load ../support/common

@test "every link leads to a page, and to a heading of it" {
  python3 - "$ROOT" <<'END'
import pathlib, re, sys
root = pathlib.Path(sys.argv[1])
def anchors(page):
    return {re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in re.findall(r"^#+ (.*)", page.read_text(), re.M)}
links = [(page, *link) for page in [root / "README.md", *root.glob("docs/*.md")]
         for link in re.findall(r"\]\((?!http)([\w./-]*)#?([\w-]*)\)", page.read_text())]
broken = [f"{page.name}: {file}#{anchor}" for page, file, anchor in links
          if not (target := page.parent / (file or page.name)).exists() or anchor and anchor not in anchors(target)]
assert len(links) > 100 and not broken, broken
END
}

@test "the program reference is that of this build; if not, run make docs" {
  "$ROOT/tools/program_reference.sh" | diff "$ROOT/docs/programs.md" -
}
