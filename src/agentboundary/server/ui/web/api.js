// Calls the server, with the token that this browser was given.

import { readAddress, writeAddress } from "./shared/address.js";

const TOKEN = "agentboundary.token";

/** `status` is 401 without a good token, 409 if what was shown is out of date, and 0 with no answer. */
export class ServerError extends Error {
  constructor(message, status) {
    super(message);
    this.status = status;
  }
}

/** The token of `ui` ends with its process, so other tabs may have it too. Storage is for one port alone. */
export function takeTokenFromAddress() {
  if (!readAddress("token")) return false;
  localStorage.setItem(TOKEN, readAddress("token"));
  sessionStorage.removeItem(TOKEN);
  writeAddress({ token: "" }, { replace: true });
  return true;
}

/** An approver's own token lasts, so it is kept only as long as the tab. */
export function signIn(token) {
  sessionStorage.setItem(TOKEN, token);
}

export function signOut() {
  sessionStorage.removeItem(TOKEN);
  localStorage.removeItem(TOKEN);
}

export async function call(name, request = {}) {
  const token = sessionStorage.getItem(TOKEN) ?? localStorage.getItem(TOKEN) ?? "";
  const headers = { authorization: `Bearer ${token.replace(/[^!-~]/g, "?")}`, "content-type": "application/json" };
  let response, answer;
  try {
    response = await fetch(`api/${name}`, { method: "POST", headers, body: JSON.stringify(request), referrerPolicy: "same-origin" });
    answer = await response.json();
  } catch {
    throw new ServerError("The server does not answer. It may have been stopped.", 0);
  }
  if (!response.ok) throw new ServerError(answer.message, response.status);
  return answer;
}

/** Runs `work` again and again while the tab is in sight, until `signal` ends it. It must not throw. */
export async function keepDoing(seconds, signal, work) {
  for (;;) {
    await new Promise((resolve) => setTimeout(resolve, seconds * 1000));
    if (signal.aborted) return;
    if (!document.hidden) await work();
  }
}
