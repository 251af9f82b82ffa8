// Makes passkeys, and signs answers with them.

import { call } from "./api.js";
import { block, closeButton, code, failure, notice, openDialog, whileBusy } from "./parts.js";
import { el, fill, foreign } from "./shared/dom.js";

const ALGORITHMS = [-7, -8, -257]; // ES256, EdDSA and RS256
const MOST_REMEMBERED = 20;

const bytesOf = (text) => Uint8Array.from(atob(text.replaceAll("-", "+").replaceAll("_", "/")), (c) => c.charCodeAt(0));
const textOf = (buffer) => btoa(String.fromCharCode(...new Uint8Array(buffer))).replaceAll("+", "-").replaceAll("/", "_").replaceAll("=", "");
const random = (length) => crypto.getRandomValues(new Uint8Array(length));
const storeOf = (approver) => `agentboundary.passkeys.${approver}`;

/** The public keys that this browser has made for an approver, as the server wrote them out. */
export function enrolled(approver) {
  return JSON.parse(localStorage.getItem(storeOf(approver)) ?? "[]");
}

/** Why no passkey can be used at this address, or null. */
export function passkeyObstacle() {
  if (/^[\d.]+$|:/.test(location.hostname)) return "A passkey needs a host's name, such as localhost, and this page was opened by a numeric address.";
  return window.PublicKeyCredential ? null : "This browser offers no passkeys here. They need HTTPS, or localhost.";
}

async function fromAuthenticator(promise) {
  try {
    return (await promise).response;
  } catch (error) {
    throw new Error(error.name === "NotAllowedError" ? "No passkey was used, so nothing was recorded. It was cancelled, or this device has none for this site." : error.message);
  }
}

export async function assertionFor(stance, approver) {
  const { challenge, time } = await call("approval/challenge", stance);
  const publicKey = { challenge: bytesOf(challenge), rpId: location.hostname, userVerification: "preferred", timeout: 300_000 };
  const made = await fromAuthenticator(navigator.credentials.get({ publicKey }));
  const keys = enrolled(approver).map(({ key }) => key);
  return { client_data: textOf(made.clientDataJSON), authenticator_data: textOf(made.authenticatorData), signature: textOf(made.signature), time, keys };
}

async function enrol(approver) {
  const publicKey = {
    challenge: random(32),
    rp: { id: location.hostname, name: "agentboundary" },
    // A new id each time, or the authenticator would replace a key that a policy still lists.
    user: { id: random(16), name: approver, displayName: `${approver} at ${location.host}` },
    pubKeyCredParams: ALGORITHMS.map((alg) => ({ type: "public-key", alg })),
    authenticatorSelection: { residentKey: "required", requireResidentKey: true, userVerification: "preferred" },
  };
  const made = await fromAuthenticator(navigator.credentials.create({ publicKey }));
  const passkey = await call("passkey", { rp_id: location.hostname, client_data: textOf(made.clientDataJSON), attestation: textOf(made.attestationObject) });
  localStorage.setItem(storeOf(approver), JSON.stringify([passkey, ...enrolled(approver)].slice(0, MOST_REMEMBERED)));
}

function instructions({ yaml, fingerprint }) {
  const copy = ({ target }) => navigator.clipboard.writeText(yaml).then(() => fill(target, "Copied"), () => fill(target, "Select the text to copy it"));
  return [
    el("div", { class: "toolbar" }, el("h3", {}, "Your public key"), el("button", { class: "small", onclick: copy }, "Copy")),
    el("div", { id: "passkey-entry" }, block(yaml.trimEnd())),
    el("p", { class: "note" }, "It is no secret. The verifier calls it ", code(fingerprint), "."),
    el(
      "ol",
      { class: "steps" },
      el("li", {}, el("strong", {}, "In the policy file, "), "put these lines into each policy that you approve for, level with its ", code("name"), ", and raise its ", code("version"), ". Keep the other approvers in the list, since only those listed may approve. From then on, your yes counts only if you sign it."),
      el("li", {}, el("strong", {}, "In the auditor's trust file, "), "the same lines go at the top level. Send them yourself, so that they do not pass through whoever runs the agent."),
    ),
  ];
}

export function openPasskeyDialog(approver, onEnrolled) {
  const body = el("div");
  function draw(error) {
    const [[latest], obstacle] = [enrolled(approver), passkeyObstacle()];
    const create = () => whileBusy(body, () => enrol(approver)).then(() => (draw(), onEnrolled()), draw);
    fill(
      body,
      el("p", {}, "A passkey signs each answer that you give as ", foreign(approver), ", so that an auditor can tell that it was yours. It works only at ", code(location.origin), "."),
      obstacle && notice("warn", null, obstacle),
      latest && instructions(latest),
      error && failure(error),
      el("div", { class: "actions end" }, closeButton("Close"), el("button", { class: !latest && "primary", disabled: Boolean(obstacle), onclick: create }, latest ? "Create another" : "Create a passkey")),
    );
  }
  draw();
  openDialog("Your passkey", body);
}
