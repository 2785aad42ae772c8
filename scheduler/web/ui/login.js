// Logging in and out.

import { post, refresh, request } from "./api.js";
import { toast } from "./dialog.js";
import { h, render } from "./dom.js";
import { sentence } from "./format.js";
import { brand } from "./parts.js";

// A trip to the issuer loses the address's fragment, so the tab keeps it meanwhile.
const leave = () => sessionStorage.setItem("solocron.page", location.hash);

export function resumeAfterLogin() {
  const page = sessionStorage.getItem("solocron.page");
  sessionStorage.removeItem("solocron.page");
  if (page && !location.hash) history.replaceState(null, "", page);
}

// Only a replica can remove the cookie, which scripts cannot see.
export const logOut = () => post("logout").then(refresh, (error) => toast(`You are still logged in: ${error.message}.`));

// showLogin offers the ways in that the replica has. A program with logins of its own may have none.
export async function showLogin(parent, refusal) {
  const { token, issuer } = await request("GET", "view/login").catch((error) => ({ token: error.status !== 403 }));
  const draw = (problem) => {
    render(parent, h("form.card.login", { onsubmit },
      brand(),
      issuer && h("a.button.primary", { href: "login", onclick: leave }, "Log in with single sign-on"),
      token && h("label", "Token", h("input", { name: "token", type: "password", autocomplete: "current-password", required: true })),
      token && h("p.muted", "The value of ", h("code", "http.token"), " or ", h("code", "http.read_token"), ", or a token under ", h("code", "access"), "."),
      problem && h("p.problem", { role: "alert" }, sentence(problem)),
      token && h("button", { class: !issuer && "primary" }, "Log in")));
    parent.querySelector(".button, input")?.focus();
  };
  function onsubmit(event) {
    event.preventDefault();
    post("login", { token: event.target.token.value }).then(refresh, (error) => draw(error.message));
  }
  draw((refusal.status === 403 || !(token || issuer)) && refusal.message);
}
