// Mistakes that `tsc` must catch in a plugin. It fails if a line below stops being an error.

import { action, hook, type Infer, t } from "planhost";

const base = { description: "", effect: "pure" } as const;
const point = t.object({
  x: t.bigint(),
  label: t.string().optional(),
  side: t.enum(["left", "right"]).default("left"),
});
const [inputs, outputs] = [{ point }, { total: t.bigint(), note: t.string().optional() }];

export const fine: Infer<typeof point> = { x: 1n, side: "right" };
action({ ...base, inputs, outputs, run: ({ point }) => ({ total: point.x + 1n }) });
action({ ...base, inputs, outputs, run: ({ point }) => Promise.resolve({ total: point.x, note: point.label }) });

// @ts-expect-error -- no such input
action({ ...base, inputs, outputs, run: ({ dot }) => ({ total: dot as bigint }) });
// @ts-expect-error -- a missing output
action({ ...base, inputs, outputs, run: () => ({ note: "" }) });
// @ts-expect-error -- an output of another type
action({ ...base, inputs, outputs, run: () => ({ total: 1 }) });
// @ts-expect-error -- an optional field may be absent
action({ ...base, inputs, outputs: { label: t.string() }, run: ({ point }) => ({ label: point.label }) });
// @ts-expect-error -- no such effect
action({ ...base, effect: "delete", run: () => undefined });
// @ts-expect-error -- no such word
t.enum(["left", "right"]).default("up");
// @ts-expect-error -- a hook's value of another type
hook("drop", t.string(), () => undefined).defer(1);
