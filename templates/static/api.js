// The API's page starts Swagger UI, which follows the reader's colour scheme.
"use strict";

{
  const dark = matchMedia("(prefers-color-scheme: dark)");
  const followScheme = () => document.documentElement.classList.toggle("dark-mode", dark.matches);
  dark.addEventListener("change", followScheme);
  followScheme();

  // Swagger's own layout has a title and a main landmark, which the page has already. This one
  // also leaves out the validator's badge, which would tell another host this site's address.
  const PARTS = ["SvgAssets", "errors", "ServersContainer", "AuthorizeBtnContainer", "operations", "Models"];
  const layout = ({ React }) => ({
    components: {
      InPage: ({ getComponent, specSelectors }) => {
        if (specSelectors.loadingStatus() === "loading") return null;
        const parts = PARTS.map((name) => React.createElement(getComponent(name, true)));
        return React.createElement("div", { className: "swagger-ui" }, ...parts);
      },
    },
  });

  // Swagger fills a form's fields with samples such as "string", and sends even empty ones. A
  // sample would claim a codename, and an empty field resets a rule. So fields start empty, and an
  // empty one is sent only if the reader ticks "Send empty value".
  const emptySamples = (spec) => {
    const operations = Object.values(spec.paths).flatMap(Object.values);
    const bodies = operations.flatMap((operation) => Object.values(operation.requestBody?.content ?? {}));
    for (const { schema } of bodies) {
      const form = schema?.$ref ? spec.components.schemas[schema.$ref.split("/").pop()] : schema;
      for (const field of Object.values(form?.properties ?? {})) {
        field.examples = [field.type === "array" ? [] : ""];
      }
    }
    return spec;
  };
  const emptyForms = ({ React }) => ({
    statePlugins: {
      spec: { wrapActions: { updateJsonSpec: (update) => (spec) => update(emptySamples(spec)) } },
    },
    wrapComponents: {
      ParameterIncludeEmpty: (Checkbox) => (props) =>
        React.createElement(Checkbox, { ...props, isIncludedOptions: { shouldDispatchInit: false } }),
    },
  });

  // The sections do not exist yet when the browser looks for an anchor such as #instructor.
  const scrollToAnchor = () => {
    for (const heading of document.querySelectorAll("#swagger [data-tag]")) {
      if (location.hash === `#${heading.dataset.tag.toLowerCase()}`) heading.scrollIntoView();
    }
  };

  SwaggerUIBundle({
    domNode: document.getElementById("swagger"),
    url: document.getElementById("spec").href,
    plugins: [layout, emptyForms],
    layout: "InPage",
    onComplete: () => requestAnimationFrame(scrollToAnchor),
  });
}
