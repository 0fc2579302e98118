// Starts the page.

import { stepExpiry } from "./desk.js";
import { input, poll, reporting } from "./dom.js";
import { refreshJobs } from "./jobs.js";
import { openAddress, refreshRecord } from "./record.js";
import { listModels } from "./upload.js";

/** @type {Record<string, (() => void) | undefined>} */
const shortcuts = {
  "o": () => input("files").click(),
  "l": () => input("follow").click(),
  "p": () => input("price-strike").select(),
  "[": () => stepExpiry(-1),
  "]": () => stepExpiry(1),
};

document.onkeydown = (event) => {
  const typing = event.target instanceof Element && event.target.matches("input:not([type=radio], [type=checkbox], [type=file])");
  const shortcut = shortcuts[event.key];
  if (!shortcut || typing || event.ctrlKey || event.metaKey || event.altKey) return;
  event.preventDefault();
  shortcut();
};

window.onhashchange = reporting(openAddress);
await Promise.all([reporting(listModels)(), reporting(openAddress)()]);
poll(1000, refreshRecord);
poll(1000, refreshJobs);
