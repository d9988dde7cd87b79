/** The dashboard's colours. A report is one file, so it carries its own style sheet. */
export const STYLE = `
:root {
  color-scheme: light dark;
  --page: #f5f6f8; --card: #fff; --sunk: #f1f3f6; --line: #e1e4ea; --text: #1b2028; --soft: #5f6977;
  --accent: #1f68c4; --good: #14784f; --bad: #c42f37;
  font: 14px/1.45 system-ui, "Segoe UI", sans-serif;
  font-variant-numeric: tabular-nums;
}
@media (prefers-color-scheme: dark) {
  :root {
    --page: #101318; --card: #181c23; --sunk: #20252e; --line: #2b313c; --text: #e2e6ec; --soft: #929cab;
    --accent: #6cacf5; --good: #55c998; --bad: #f57f84;
  }
}
* { box-sizing: border-box; margin: 0; min-width: 0; print-color-adjust: exact; }
body { max-width: 1120px; margin: auto; padding: 24px min(24px, 3vw); background: var(--page); color: var(--text); overflow-wrap: anywhere; }
h1 { font-size: 26px; }
h2 { font-size: 19px; }
h3, h4 { font-size: 14px; }
p, small, dt, thead { color: var(--soft); }
small, dt, thead { font-size: 12px; }
a { color: var(--accent); }
nav { display: flex; flex-wrap: wrap; gap: 4px 16px; margin-top: 8px; }
section { display: grid; gap: 24px; margin: 20px 0; padding: min(24px, 4vw); border: 1px solid var(--line); border-radius: 10px; background: var(--card); }
dl { display: grid; grid-template-columns: repeat(auto-fit, minmax(130px, 1fr)); gap: 10px; }
dl div { padding: 10px 14px; border-radius: 8px; background: var(--sunk); }
dd { font-size: min(22px, 4.6vw); font-weight: 600; }
figure { padding: 0 8px 24px 42px; }
figcaption { display: flex; flex-wrap: wrap; justify-content: space-between; gap: 0 16px; margin: 0 0 16px -42px; }
figure > svg { display: block; width: 100%; height: 220px; }
figure.low > svg { height: 110px; }
svg { overflow: visible; }
svg text { fill: var(--soft); font-size: 11px; }
.night { fill: var(--sunk); }
.grid { stroke: var(--line); }
circle.wipe { fill: var(--bad); fill-opacity: 0.7; }
circle.kill { fill: var(--good); }
path.best { fill: none; stroke: var(--accent); stroke-width: 2; vector-effect: non-scaling-stroke; }
path.area { fill: var(--accent); fill-opacity: 0.35; }
line.death { stroke: var(--bad); stroke-width: 2; }
i { display: inline-block; width: 8px; height: 8px; margin: 0 5px 0 8px; border-radius: 4px; vertical-align: middle; }
i.wipe { background: var(--bad); }
i.kill { background: var(--good); }
i.death { width: 2px; height: 12px; background: var(--bad); }
i.best { width: 14px; height: 2px; background: var(--accent); }
.rankings { columns: 290px; column-gap: 28px; margin-bottom: -20px; }
.rankings > div { padding-bottom: 20px; break-inside: avoid; }
ol { margin-top: 6px; padding: 0; list-style: none; }
li { display: flex; justify-content: space-between; gap: 12px; margin-top: 2px; padding: 3px 8px; border-radius: 4px;
  background: linear-gradient(to right, color-mix(in srgb, var(--accent) 17%, transparent) var(--bar, 0%), var(--sunk) 0); }
li small { display: inline-block; }
li b { flex: none; font-weight: 600; }
.divided { padding-top: 16px; border-top: 1px solid var(--line); }
summary { padding-top: 4px; color: var(--accent); cursor: pointer; }
.scrolls { overflow-x: auto; }
table { width: 100%; border-collapse: collapse; white-space: nowrap; }
td:is(:nth-child(2), :nth-child(4), :nth-child(5)) { white-space: normal; overflow-wrap: break-word; }
th, td { padding: 4px 16px 4px 0; border-bottom: 1px solid var(--line); text-align: left; }
td.kill { color: var(--good); font-weight: 600; }
`;
