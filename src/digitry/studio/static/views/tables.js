// Tables: one desk for any number of pages. This joins its parts.

import { about } from "../js/api.js";
import { isShown, parts } from "../js/dom.js";
import { modelMenu } from "../js/models.js";
import { snippet } from "../js/snippet.js";
import { flags, given, keywords, python, shell } from "../js/words.js";
import { Desk } from "./tables-desk.js";
import { takeKeys } from "./tables-keys.js";
import { takePages } from "./tables-pages.js";
import { gallery } from "./tables-samples.js";
import { teaching } from "./tables-teaching.js";
import { takeCommands } from "./tables-tools.js";

export function start(root) {
  const ui = parts(root);
  const { line, samples } = ui.settings.elements;
  const showCode = snippet(root);
  const menu = modelMenu(ui.model, "reader", () => {
    teacher.showUse();
    describe();
  });
  const teacher = teaching(root, ui, menu);
  const desk = new Desk(ui, {
    onSummary(summary) {
      teacher.count(summary.samples);
      showSamples();
      describe();
    },
    onCursor(quietly) {
      tools.follow();
      if (!quietly) chooseKeyboard();
    },
    onColumn: (place) => tools.describe(place),
    onAccept: (place) => tools.accept(place),
  });
  const chooseKeyboard = takeKeys(root, ui, desk);
  const tools = takeCommands(root, ui, desk);
  const showSamples = gallery(ui, desk.refresh);

  takePages(root, ui, {
    options: () => ({ model: ui.model.value, min_confidence: line.value }),
    refresh: desk.refresh,
    // The first new page is opened, unless the person has gone on working meanwhile.
    onTaken() {
      const { deeds } = desk;
      return (id) => deeds === desk.deeds && !ui.columnDialog.open && desk.act(() => id === desk.page?.id || desk.turnTo(id));
    },
  });

  function describe() {
    const reading = given({ min_confidence: line.value && Number(line.value), ...menu.byFile });
    const length = given({ samples: samples.value && samples.valueAsNumber });
    showCode({
      Command: [
        ["digitry table pages/", ...flags(reading), "-o tables.csv"].join(" "),
        ["digitry train --from numbers --data", shell(ui.folder.textContent), ...flags(length), "-o tuned.safetensors"].join(" "),
      ].join("\n"),
      Python: `from pathlib import Path

import digitry
from digitry.batch.review import export
from digitry.reading.tables.review import Review

review = Review(${python(about.folder)})
review.add(${['"page.jpg"', ...keywords(reading)].join(", ")})
for page, cell in review.doubtful():
    review.answer(page.id, cell.key, input(f"{page.origin.title}, row {cell.row + 1}, column {cell.column + 1}: "))
Path("tables.csv").write_bytes(export(review))

tuned = digitry.train(${['from_model="numbers"', "data=review.corrections", ...keywords(length)].join(", ")})
tuned.save("tuned.safetensors")`,
    });
  }

  ui.zoomIn.addEventListener("click", desk.viewer.zoomIn);
  ui.zoomOut.addEventListener("click", desk.viewer.zoomOut);
  ui.fit.addEventListener("click", () => desk.viewer.fit());
  ui.settings.addEventListener("change", describe);
  ui.settings.addEventListener("submit", (event) => event.preventDefault());

  const catchUp = () => Promise.all([desk.refresh(), menu.refresh(), teacher.refresh()]);
  // Another tab may have been at work. If the studio has gone, the desk says so itself.
  addEventListener("focus", () => isShown(root) && catchUp().catch(() => {}));
  return async () => {
    await catchUp();
    if (!root.contains(document.activeElement)) desk.focus();
  };
}
