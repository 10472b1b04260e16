#!/usr/bin/env bats
# What can be checked of the manual without running it.
load ../support/common

@test "every link leads to a page, and to a heading of it; every page is linked from the README" {
  python3 - "$ROOT" <<'END'
import pathlib, re, sys
root = pathlib.Path(sys.argv[1]).resolve()
pages = {page: re.sub(r"(?ms)^```.*?^```", "", page.read_text()) for page in [*root.glob("*.md"), *root.glob("docs/**/*.md")]}
def anchors(page):
    return {re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in re.findall(r"^#+ (.*)", pages[page], re.M)}
links = [(page, (page.parent / (file or page.name)).resolve(), anchor) for page, text in pages.items()
         for file, anchor in re.findall(r'(?:\]\(|src=")(?!https?:)([^)"#]*)#?([^)"]*)', text)]
broken = [f"{page}: {target}#{anchor}" for page, target, anchor in links
          if not target.exists() or anchor and anchor not in anchors(target)]
assert len(links) > 100 and not broken, broken
unlisted = set(root.glob("docs/**/*.md")) - {target for page, target, _ in links if page == root / "README.md"}
assert not unlisted, unlisted
END
}

@test "each page that a program, script or test names exists" {
  cd "$ROOT"
  grep -rIohE --include='*.'{cc,h,sh,bats,py,txt} 'docs/[a-z/-]+\.md' bin src steps utils egs tools tests |
    sort -u >"$BATS_TEST_TMPDIR/named"
  (($(wc -l <"$BATS_TEST_TMPDIR/named") > 10))
  xargs ls <"$BATS_TEST_TMPDIR/named" >/dev/null
}

@test "the program reference is that of this build; if not, run make docs" {
  "$ROOT/tools/program_reference.sh" | diff "$ROOT/docs/programs.md" -
}
