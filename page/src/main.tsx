import { render } from "preact";
import { App } from "./view/app";

// Without this, large numbers would be rounded and nobody told.
const keepsDigits = "rawJSON" in JSON;

render(keepsDigits ? <App /> : <p class="failed">This page needs a browser from 2025 or later.</p>, document.body);
