/*! Includes Preact (MIT; Jason Miller), and Observable Plot and D3 (ISC; Observable, Inc. and Mike Bostock). */

// These come first, so that the screens' own styles win.
import "../components/theme.css";
import "./workbench.css";
import "./frame.css";

import { render } from "preact";
import { get, messageOf } from "./api";
import { Frame } from "./Frame";
import { commands, followJobs, refreshJobs } from "./jobs";
import { Empty } from "./ui";
import { go, viewInAddress } from "./view";
import { refreshWorkspace, workspace } from "./workspace";

async function open() {
  await Promise.all([
    refreshWorkspace(),
    refreshJobs(),
    get<typeof commands.value>("commands").then((all) => commands.set(all)),
  ]);
  // A link may have been pasted meanwhile, whose event is still to come.
  if (!viewInAddress().screen) {
    const dataset = workspace.value?.dataset;
    go(dataset ? "sort" : "start", { dataset }, "replace");
  }
  render(<Frame />, document.body);
  void followJobs();
}

open().catch((error) => render(<Empty title={messageOf(error)} />, document.body));
