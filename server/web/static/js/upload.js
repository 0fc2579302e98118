// Calibrates the files that the user drops or chooses.

import { call, stream } from "./api.js";
import { showCalibration } from "./desk.js";
import { choice, fill, find, input, reporting, showStatus } from "./dom.js";

const catalog = find("catalog", HTMLFieldSetElement);

/** @type {File[]} */
let files = [];
let running = new AbortController();

export async function listModels() {
  /** @type {{models: CatalogModel[]}} */
  const { models } = await call("models");
  catalog.append(...models.map(({ name, description, runs_by_default }) =>
    choice({ type: "checkbox", value: name, checked: runs_by_default, title: description }, name)));
}

/** @param {File} file @returns {Promise<{name: string, content: string}>} */
const encode = (file) =>
  new Promise((resolve, reject) => {
    const reader = new FileReader();
    reader.onload = () => resolve({ name: file.name, content: String(reader.result).split(",")[1] ?? "" });
    reader.onerror = () => reject(reader.error);
    reader.readAsDataURL(file);
  });

function chosenEvents() {
  const [kind, when] = [input("event-kind").value.trim(), input("event-time").value.trim()];
  if (!kind && !when) return [];
  return [when.includes("T") ? { kind, time: when } : { kind, date: when }];
}

const calibrate = reporting(async () => {
  if (files.length === 0) throw new Error("Choose a quote file first.");
  running.abort();
  const { signal } = (running = new AbortController());
  showStatus("Reading…");
  try {
    /** @type {{snapshot_id: string, notes: Note[]}} */
    const { snapshot_id, notes } = await call("quotes:parse", {
      files: await Promise.all(files.map(encode)), at: input("at").value.trim(), root: input("root").value.trim(), store: true,
    });
    const models = [...catalog.querySelectorAll("input")].filter((box) => box.checked).map((box) => box.value);
    const options = { models, base: find("base", HTMLSelectElement).value };
    await follow(stream("calibrations:calibrate", { snapshot_id, events: chosenEvents(), options, include_curves: true }, signal), notes);
  } catch (error) {
    if (signal.aborted) return;
    find("options", HTMLDetailsElement).open = true; // the cure is usually one of them
    throw error;
  }
});

/** @param {AsyncGenerator<CalibrationUpdate>} updates @param {Note[]} fileNotes */
async function follow(updates, fileNotes) {
  for await (const { progress, model, calibration } of updates) {
    if (calibration) {
      showStatus("");
      input("follow").checked = false;
      history.pushState(null, "", `#calibration=${calibration.id}`);
      await showCalibration(calibration, { fileNotes });
    } else if (progress) {
      showStatus(`Fitting ${progress.model}: step ${progress.step} of ${progress.steps}…`);
    } else {
      showStatus(model ? `Fitted ${model.name}…` : "Fitting…");
    }
  }
}

/** @param {FileList | null | undefined} chosen */
function take(chosen) {
  if (!chosen?.length) return;
  files = [...chosen];
  input("files").value = ""; // so that choosing a file again, once it has changed, counts
  fill("chosen", files.map((file) => file.name).join(", "));
  calibrate();
}

input("files").onchange = () => take(input("files").files);
find("upload", HTMLFormElement).onsubmit = (event) => {
  event.preventDefault();
  calibrate();
};
document.ondragover = (event) => {
  event.preventDefault();
  document.body.classList.add("dragging");
};
document.ondragleave = () => document.body.classList.remove("dragging");
document.ondrop = (event) => {
  event.preventDefault();
  document.body.classList.remove("dragging");
  take(event.dataTransfer?.files);
};
