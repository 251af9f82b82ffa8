// Narrows the conformance page's scenarios as the reader types.

import { fill } from "./dom.js";
import { counted, number } from "./words.js";

const box = document.querySelector("input[type=search]");
const rows = [...document.querySelector("#scenarios tbody").rows];
const outcomes = rows.map((row) => row.cells[0].textContent.toLowerCase());
const texts = rows.map((row) => [...row.cells].map((cell) => cell.innerText).join(" ").toLowerCase());
// These words also occur in descriptions, where they say nothing of how the scenario went.
const OUTCOME_WORDS = ["failed", "passed", "skipped"];

box.addEventListener("input", () => {
  const words = box.value.toLowerCase().split(/\s+/).filter(Boolean);
  rows.forEach((row, index) => {
    row.hidden = !words.every((word) => (OUTCOME_WORDS.includes(word) ? outcomes : texts)[index].includes(word));
  });
  const shown = rows.filter((row) => !row.hidden).length;
  fill(document.getElementById("matches"), words.length > 0 && `${number(shown)} of ${counted(rows.length, "scenario")} match “${box.value}”.`);
});
