// Calls the HTTP API, asking for a token if the server wants one.

import { find, input } from "./dom.js";

/** @type {Promise<void> | undefined} */
let signingIn;

function signIn() {
  return (signingIn ??= new Promise((resolve) => {
    const dialog = find("sign-in", HTMLDialogElement);
    dialog.onclose = () => {
      sessionStorage.setItem("token", input("token").value.trim());
      input("token").value = "";
      signingIn = undefined;
      resolve();
    };
    dialog.showModal();
  }));
}

/**
 * Posts a body if there is one, and otherwise gets.
 * @param {string} path below /v1/
 * @param {object} [body]
 * @param {AbortSignal} [signal]
 * @returns {Promise<Response>}
 */
export async function send(path, body, signal) {
  const token = sessionStorage.getItem("token");
  const response = await fetch(`v1/${path}`, {
    method: body ? "POST" : "GET",
    headers: token ? { Authorization: `Bearer ${token}` } : {},
    body: body && JSON.stringify(body),
    signal,
  });
  if (response.status === 401) {
    await signIn();
    return send(path, body, signal);
  }
  if (response.ok) return response;
  const refusal = await response.json().catch(() => ({ message: `the server answered ${response.status}` }));
  throw new Error((refusal.error ?? refusal).message);
}

/**
 * @template Reply
 * @param {string} path
 * @param {object} [body]
 * @returns {Promise<Reply>}
 */
export const call = async (path, body) => (await send(path, body)).json();

/**
 * Yields the messages of a server stream, which come one to a line.
 * @template Message
 * @param {string} path
 * @param {object} body
 * @param {AbortSignal} signal
 * @returns {AsyncGenerator<Message>}
 */
export async function* stream(path, body, signal) {
  const reader = (await send(path, body, signal)).body?.pipeThrough(new TextDecoderStream()).getReader();
  let unfinished = "";
  for (let chunk = await reader?.read(); chunk && !chunk.done; chunk = await reader?.read()) {
    const lines = (unfinished + chunk.value).split("\n");
    unfinished = lines.pop() ?? "";
    for (const line of lines) {
      const { result, error } = JSON.parse(line);
      if (error) throw new Error(error.message);
      yield result;
    }
  }
}
