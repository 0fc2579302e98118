// Lists jobs with their progress, and shows their reports.

import { call, send } from "./api.js";
import { create, faint, fill, find, reporting } from "./dom.js";
import { explained, lastWord } from "./format.js";

let listed = "";

export async function refreshJobs() {
  /** @type {{jobs: Job[]}} */
  const { jobs } = await call("jobs?page_size=10");
  const state = JSON.stringify(jobs);
  if (state === listed) return;
  listed = state;
  fill("jobs", ...(jobs.length > 0 ? jobs.map(describe) : [create("li", {}, faint("None yet."))]));
}

/** @param {Job} job */
function describe(job) {
  const { progress, failure, kind, calibration_id } = job;
  const state = lastWord(job.state);
  const item = create("li", {}, job.title || kind, faint(`${kind} · ${state}`));
  if (state === "running" && progress) {
    const stage = `${progress.stage_name}, stage ${progress.stage} of ${progress.stage_count}`;
    item.append(create("progress", { value: progress.stage_fraction, ariaLabel: stage }), faint(stage));
  }
  if (state === "running" || state === "queued") {
    item.append(create("button", { onclick: reporting(() => call(`jobs/${job.id}:cancel`, {}).then(refreshJobs)) }, "Cancel"));
  } else if (failure) {
    item.append(create("span", { className: "bad" }, explained(failure)));
  } else if (calibration_id) {
    item.append(create("a", { href: `#calibration=${calibration_id}` }, "Calibration"));
  } else if (state === "succeeded" && (kind === "study" || kind === "comparison")) {
    item.append(create("button", { onclick: reporting(() => showReport(job)) }, "Report"));
  }
  return item;
}

/** A result needs the token, so it is fetched and not linked. @param {Job} job @param {string} format */
const resultURL = async (job, format) => URL.createObjectURL(await (await send(`jobs/${job.id}/result?format=${format}`)).blob());

/** @param {Job} job */
async function showReport(job) {
  const frame = find("report-frame", HTMLIFrameElement);
  URL.revokeObjectURL(frame.src);
  frame.src = await resultURL(job, "html");
  fill("downloads", ...["html", "csv", "json"].map((format) => {
    const save = async () => create("a", { href: await resultURL(job, format), download: `${job.kind}.${format}` }).click();
    return create("button", { type: "button", onclick: reporting(save) }, `Save ${format.toUpperCase()}`);
  }));
  find("report", HTMLDialogElement).showModal();
}
