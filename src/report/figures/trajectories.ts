import { range } from "d3-array";
import { axisOver } from "../drawing/axes.ts";
import type { Figure } from "../drawing/figure.ts";
import { colourOf } from "../drawing/looks.ts";
import { groupedBy } from "../grids.ts";
import { byReplicate, type Context, spread } from "./context.ts";
import { strands, valuesIn } from "./strands.ts";

const [MOST_SCENARIOS, MOST_PATHS, MOST_POINTS, COLOURS] = [4, 60, 200, 4];

export async function trajectoryFigure(context: Context): Promise<Figure[]> {
  const groups = await context.read("paths", ["replicate", "time", "x"], ["subject"], context.most(MOST_SCENARIOS));
  const panels = groups.map((group) => {
    const subjects = [...groupedBy(byReplicate(group, 1)[0], (row) => group.texts.subject[row]).values()];
    const paths = spread(subjects, MOST_PATHS).map((rows) => context.rowsOf(group, spread(rows, MOST_POINTS)));
    const data = paths.flat();
    return {
      ...{ heading: context.describe(group), data },
      x: axisOver(valuesIn(data, "time"), { label: "time", inset: 0, isLog: context.isLog("x", false) }),
      y: axisOver(valuesIn(data, "x"), { label: "X", isLog: context.isLog("y", false) }),
      marks: range(COLOURS).map((colour) => {
        const own = paths.filter((_, i) => i % COLOURS === colour);
        return strands(own, "time", "x", { stroke: colourOf(colour), strokeWidth: 0.5, strokeOpacity: 0.75 });
      }),
    };
  });
  const caption = `Up to ${MOST_PATHS} subjects of the first replicate. Colours only tell paths apart.${context.showing(groups)}`;
  const data = panels.flatMap((panel) => panel.data);
  return [{ name: "trajectories", title: "Trajectories", caption, panels, columns: 2, narrowest: 180, data }];
}
