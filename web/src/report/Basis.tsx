import * as format from "../components/format";
import { useReport } from "./data";

/** Where the labels of a figure come from. Every figure by class carries this. */
export function Basis() {
  const { overview, totals } = useReport();
  if (!overview) return null;
  const { model, rule } = overview;
  const counting =
    rule === "top_class"
      ? "each object counts in its likeliest class"
      : `a prediction counts only with ${rule.replace(">=", " ≥ ")}`;
  const corrected = totals[0]?.corrected_share ?? 0;
  return (
    <p class="muted">
      {model === "none"
        ? "No model was used."
        : `Model ${model}: ${counting}, and a person's label wins.`}{" "}
      People have validated {format.percent(totals[0]?.validated_share ?? 0)} of the objects.
      {corrected > 0 &&
        ` Concentrations and biomass are corrected for the model's mistakes by a random subsample, which covers ${format.percent(corrected)} of the objects; counts and sizes are not.`}
    </p>
  );
}
