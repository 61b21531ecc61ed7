// Asking for the access token. All the calls that were refused wait for one answer.

import { $ } from "../dom.js";

let asking = null;

export function askForToken() {
  asking ??= new Promise((resolve) => {
    $("login-message").textContent = sessionStorage.getItem("token")
      ? "That token was refused. Try again."
      : "This server asks for a token. It is kept until you close the tab.";
    $("token").value = "";
    $("login").onclose = () => {
      sessionStorage.setItem("token", $("token").validity.valid ? $("token").value.trim() : "");
      asking = null;
      resolve();
    };
    $("login").showModal();
  });
  return asking;
}
