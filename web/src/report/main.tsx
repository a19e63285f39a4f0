/*! Includes Preact (MIT; Jason Miller), and Observable Plot and D3 (ISC; Observable, Inc. and Mike Bostock). */

import { render } from "preact";
import * as format from "../components/format";
import { Notice } from "../components/layout";
import "../components/theme.css";
import { dataFor, report } from "./data";
import "./report.css";
import { sections } from "./sections";

function Page() {
  const mission = dataFor<{ mission?: string }>("options")?.mission;
  const shown = sections.filter(({ key }) => key in report.sections);
  return (
    <>
      <nav>
        <b>fulmar</b>
        {shown.map(({ key, title }) => (
          <a href={`#${key}`}>{title}</a>
        ))}
      </nav>
      <main>
        <h1>{report.title}</h1>
        {shown.map(({ key, title, View }) => (
          <section id={key}>
            {key !== "overview" && <h2>{title}</h2>}
            {key === "track" && mission && (
              <Notice>
                From here to the water, the sections show another dataset:{" "}
                <code>{mission.split("/").at(-1)}</code>.
              </Notice>
            )}
            <View data={report.sections[key]} />
          </section>
        ))}
        <footer class="muted">
          Written by fulmar {report.version} on {format.time(report.written)} UTC.
        </footer>
      </main>
    </>
  );
}

document.title = `${report.title} · fulmar`;
render(<Page />, document.body.appendChild(document.createElement("div")));
