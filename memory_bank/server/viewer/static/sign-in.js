// Takes a person from the sign-in page to the address that they asked for.

// app.js reads this after the form has been sent.
if (location.hash) sessionStorage.setItem("wanted", location.hash);

// A link from another site arrives without our cookie, even for someone who is signed in. They may
// also have signed in from another tab since.
async function enterIfSignedIn() {
  const response = await fetch("/viewer/state").catch(() => null);
  if (response?.ok) location.replace(`/${location.search ? "" : "?signed-in"}${location.hash}`);
}

addEventListener("focus", enterIfSignedIn);
enterIfSignedIn();
