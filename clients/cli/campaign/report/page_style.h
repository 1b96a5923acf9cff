// The style sheet of the HTML report.
#pragma once

namespace stridewise::cli {

inline constexpr const char* kPageStyle = R"css(
:root {
  color-scheme: light dark;
  --page: #f6f7f9; --card: #fff; --well: #f1f3f6; --line: #d8dde4; --ink: #1b2028; --dim: #59626f;
  --bad: #c62f3b; --good: #1c7c4a; --warn: #96580a; --covered: #a3bfdc; --hole: #e8590c;
}
@media (prefers-color-scheme: dark) {
  :root {
    --page: #12151a; --card: #1a1f26; --well: #242a33; --line: #363e49; --ink: #e4e8ee;
    --dim: #9aa4b2; --bad: #ff737c; --good: #58c98b; --warn: #f2b35c; --covered: #3f5f82;
    --hole: #ff922b;
  }
}
* { box-sizing: border-box; }
body {
  max-width: 1120px; margin: 0 auto; padding: 24px 16px 48px; background: var(--page);
  color: var(--ink); font: 15px/1.45 system-ui, sans-serif; overflow-wrap: anywhere;
}
h1 { margin: 0; font-size: 26px; }
h2 { margin: 36px 0 8px; font-size: 19px; }
h3, h4 { margin: 0 0 8px; font-size: 15px; }
p { margin: 6px 0 12px; }
a { color: inherit; }
nav { display: flex; flex-wrap: wrap; gap: 4px 18px; margin: 6px 0 16px; }
small, nav, figcaption, dt, .note, .key { color: var(--dim); font-size: 13px; font-weight: 400; }
code, pre, dd, .message, .coverage th { font: 13px/1.45 ui-monospace, Menlo, Consolas, monospace; }
pre {
  max-height: 30em; margin: 0 0 10px; padding: 8px 10px; overflow: auto; border-radius: 4px;
  background: var(--well); white-space: pre-wrap;
}
.message { white-space: pre-wrap; }
dl { display: grid; grid-template-columns: max-content minmax(0, 1fr); gap: 2px 14px; margin: 0; }
dd { margin: 0; }
.bad { color: var(--bad); }
.good { color: var(--good); }
.warning { padding: 8px 12px; border-left: 4px solid var(--warn); background: var(--card); }

.card, details { border: 1px solid var(--line); border-radius: 6px; background: var(--card); }
.card { padding: 12px 14px; }
.tiles, .columns, .panes { display: grid; gap: 10px; }
.tiles { grid-template-columns: repeat(auto-fit, minmax(150px, 1fr)); }
.tiles b { display: block; font-size: 24px; }
.columns, .panes { grid-template-columns: repeat(auto-fit, minmax(min(380px, 100%), 1fr)); }

details { margin: 6px 0; }
summary, .row { display: flex; flex-wrap: wrap; align-items: baseline; gap: 2px 12px; }
summary { padding: 8px 14px; cursor: pointer; list-style: none; }
summary::-webkit-details-marker { display: none; }
summary::before { content: "\25B8"; width: 8px; color: var(--dim); }
details[open] > summary::before { content: "\25BE"; }
summary b, .row b { flex: 1 1 200px; font-weight: 600; }
summary small, .row small { min-width: 56px; text-align: right; }
.row + .row { margin-top: 8px; padding-top: 8px; border-top: 1px solid var(--line); }
.tag { padding: 0 8px; border: 1px solid; border-radius: 10px; font-size: 12px; white-space: nowrap; }
.tag.new { color: var(--bad); }
.tag.still_failing, .tag.hole { color: var(--warn); }
.tag.fixed { color: var(--good); }
.panes, .finding > dl { padding: 12px 14px; border-top: 1px solid var(--line); }
.panes { gap: 20px; }

figure { margin: 10px 0 0; }
.map { display: block; max-width: 100%; margin-bottom: 4px; outline: 1px solid var(--line);
       background: var(--well); }
.map path { stroke: var(--bad); fill: none; shape-rendering: crispEdges; }
.map .w1 { opacity: .45; }
.map .w2 { opacity: .72; }
.map .grid { stroke: var(--card); vector-effect: non-scaling-stroke; }

.bars { display: grid; grid-template-columns: max-content 1fr max-content; gap: 4px 12px;
        align-items: center; font-size: 13px; }
.bars > :nth-child(3n) { text-align: right; }
.bar { height: 8px; background: var(--well); }
.bar span { display: block; height: 100%; background: var(--covered); }

.key { display: flex; flex-wrap: wrap; gap: 8px 18px; margin: 10px 0; }
.marks { padding: 2px 2px 2px 3px; border: 1px solid var(--line); background: var(--card); }
.key > span { white-space: nowrap; }
.scroll { overflow-x: auto; margin: 0 14px 10px; }
.coverage { width: 100%; border-spacing: 0; white-space: nowrap; }
.coverage td { padding: 0 5px; line-height: 19px; text-align: center; }
.dtypes th { padding-top: 6px; color: var(--dim); }
.coverage tr > :first-child { position: sticky; left: 0; min-width: 160px; padding-right: 8px;
                              background: var(--card); color: var(--ink); text-align: left; }
.coverage tr:not(.dtypes):hover > * { background: var(--well); }
i { display: inline-block; width: 9px; height: 12px; margin-right: 1px; vertical-align: -1px;
    background: linear-gradient(var(--line), var(--line)) center / 3px 2px no-repeat; }
i.c { background: var(--covered); }
i.h { border: 2px solid var(--hole); background: none; }
@media (max-width: 600px) {
  .coverage tr > :first-child { min-width: 0; }
}
)css";

}  // namespace stridewise::cli
