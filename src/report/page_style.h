// The style sheet of the report.
#pragma once

namespace jebena {

// Doubled braces: it is a pattern for Html.
inline constexpr char kPageStyle[] = R"(
:root {{ --ink: #1c2330; --faint: #5d6675; --rule: #dde1e7; --paper: #fff; --good: #1a7f4b; --bad: #c2410c;
  --mark: #fdebdd; --c0: #2563c9; --c1: #d9560f; --c2: #17906b; --c3: #9145c4; --c4: #8a6d00; }}
@media (prefers-color-scheme: dark) {{
  :root {{ --ink: #e3e7ee; --faint: #9aa4b5; --rule: #333a46; --paper: #15181e; --good: #56c48c; --bad: #fb9a5b;
    --mark: #46291a; --c0: #6ea3f7; --c1: #fb9a5b; --c2: #4fcba3; --c3: #c693ec; --c4: #d9bb4a; }} }}
body {{ font: 15px/1.45 system-ui, sans-serif; color: var(--ink); background: var(--paper); max-width: 1080px;
  margin: 24px auto; padding: 0 20px; overflow-wrap: anywhere; }}
h1 {{ font-size: 24px; margin: 0; }}
h2 {{ font-size: 18px; margin: 26px 0 8px; padding-bottom: 4px; border-bottom: 1px solid var(--rule); }}
p {{ margin: 6px 0; }}
small, th, .faint {{ color: var(--faint); font-weight: normal; font-size: 13px; }}
pre {{ white-space: pre-wrap; font-size: 13px; margin: 4px 0 12px; }}
.finding, .well {{ border-left: 4px solid var(--bad); padding: 4px 12px; margin: 10px 0; }}
.well {{ border-color: var(--good); }}
table {{ border-collapse: collapse; width: 100%; font-variant-numeric: tabular-nums; }}
th, td {{ text-align: left; padding: 3px 12px 3px 0; vertical-align: top; }}
.number {{ text-align: right; white-space: nowrap; overflow-wrap: normal; }}
.gauge {{ width: 17%; vertical-align: middle; }}
.gauge svg {{ display: block; width: 100%; height: 12px; fill: var(--c0); }}
.gauge .range {{ opacity: .3; }}
.plots {{ display: grid; grid-template-columns: repeat(auto-fit, minmax(280px, 1fr)); gap: 16px;
  align-items: end; }}
figure {{ margin: 0; max-width: 460px; }}
figcaption {{ font-size: 13px; }}
figure text {{ font-size: 11px; fill: var(--faint); }}
.grid {{ stroke: var(--rule); }}
.axis {{ stroke: var(--faint); }}
polyline {{ fill: none; stroke: currentColor; stroke-width: 1.7; stroke-linejoin: round; }}
circle {{ fill: currentColor; }}
.key {{ margin-left: 6px; white-space: nowrap; }}
.key::before {{ content: "\25CF  "; }}
.c0 {{ color: var(--c0); }} .c1 {{ color: var(--c1); }} .c2 {{ color: var(--c2); }}
.c3 {{ color: var(--c3); }} .c4 {{ color: var(--c4); }}
summary {{ cursor: pointer; margin: 4px 0; }}
.pairs {{ display: flex; flex-wrap: wrap; gap: 4px 2px; margin: 2px 0 10px; font: 13px/1.4 ui-monospace, monospace; }}
.pairs div {{ display: grid; padding: 1px 5px; border-radius: 3px; }}
.pairs .wrong {{ background: var(--mark); }}
.wrong span + span {{ color: var(--bad); font-weight: bold; }}
)";

}  // namespace jebena
