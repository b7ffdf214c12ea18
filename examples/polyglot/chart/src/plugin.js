import { action, plugin, t } from "planhost";

const bar = t.object({ label: t.string("What was measured."), value: t.number("Below zero, the bar is empty.") });

const bars = action({
  description: "Draws a bar chart in text.",
  effect: "pure",
  inputs: {
    bars: t.array(bar, "One for each line."),
    width: t.integer("The longest bar, in characters.", { minimum: 1, maximum: 200 }).default(40),
  },
  outputs: { text: t.string("The chart.") },
  run({ bars, width }) {
    const margin = bars.reduce((widest, { label }) => Math.max(widest, label.length), 0);
    const top = bars.reduce((largest, { value }) => Math.max(largest, value), 0);
    const lines = bars.map(({ label, value }) => {
      const length = value > 0 ? Math.round((value / top) * width) : 0;
      return `${label.padEnd(margin)} ${"█".repeat(length)} ${value}`;
    });
    return { text: lines.join("\n") };
  },
});

export default plugin({ name: "chart", version: "0.1.0", description: "Draws charts.", actions: { bars } });
