// @ts-check
// Talks to nodes/retouch/panel.py, which keeps the work and draws its pictures.
import { api } from "../../../scripts/api.js";
import { say, worded } from "../language.js";

/**
 * @typedef {[number, number]} Point In the photo's pixels.
 * @typedef {{ radius: number, points: Point[] }} Stroke
 * @typedef {{ id: string, instruction: string, strength: number, seed: string, isHidden: boolean, isOutdated: boolean,
 *   replaces: string | null, box: number[] | null }} Edit
 * @typedef {{ number: number, is_kept: boolean, outline: string, area: string }} Part
 * @typedef {{ work: string, revision: number, size: Point, step: number, edits: Edit[], tries: Edit[], shown: string | null,
 *   canUndo: boolean, canRedo: boolean, outlined: string | null, parts: Part[] }} State
 * @typedef {{ do?: string, edit?: string | null, is_on?: boolean, strength?: number, part?: number, stroke?: Stroke,
 *   outlined?: string | null }} Action
 */

const ROUTE = "/step1x_edit/retouch";

/**
 * Throws an error with a message for the user.
 * @param {string} image
 * @param {Action} action
 * @returns {Promise<State>}
 */
export async function act(image, action) {
  const request = { method: "POST", body: JSON.stringify({ image, ...action }) };
  const answer = await api.fetchApi(ROUTE, request).then((/** @type {Response} */ each) => each.json()).catch(() => null);
  if (!answer || answer.error) throw new Error(answer ? worded(answer.error) : say("noServer"));
  return answer;
}

/**
 * @param {string} image
 * @param {string} side
 * @param {number} revision Only makes the address a new one.
 * @param {number[]} [box] Without it, the picture is the preview of the whole photo.
 * @returns {string}
 */
export function pictureUrl(image, side, revision, box) {
  const query = new URLSearchParams({ image, side, revision: String(revision) });
  box?.forEach((value, index) => query.set(["left", "top", "right", "bottom"][index], String(value)));
  return api.apiURL(`${ROUTE}?${query}`);
}
