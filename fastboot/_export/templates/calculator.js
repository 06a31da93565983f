// Reads the form, runs the graph, and shows the answer with any warnings.

const byId = (id) => document.getElementById(id);
const model = JSON.parse(byId("model").textContent), form = byId("inputs");
const fields = [...form.querySelectorAll("[data-input]")];
const counted = (count) => (count === 1 ? "1 field is" : `${count} fields are`);

// A date is its year, month, day, seconds and offset from UTC, of which it has none.
function cell(field) {
  if (!field.type.startsWith("date")) return tensor([1], [field.value === "" ? NaN : Number(field.value)]);
  if (field.value === "") return tensor([1, 5], Array(5).fill(NaN));
  const [year, month, day, hour = 0, minute = 0, second = 0] = field.value.split(/[-T:]/).map(Number);
  return tensor([1, 5], [year, month, day, hour * 3600 + minute * 60 + second, NaN]);
}

// A probability is never rounded to certainty.
function percent(share) {
  if (share < 0.001) return "< 0.1%";
  return share > 0.999 ? "> 99.9%" : `${(100 * share).toFixed(1)}%`;
}

const number = (value) => value.toLocaleString("en", Math.abs(value) < 1000 ? { maximumSignificantDigits: 4 } : { maximumFractionDigits: 0 });

// What is shown is rounded, and the element's value is not.
function datum(value, text) {
  return Object.assign(document.createElement("data"), { value, textContent: text });
}

function showAnswer(prediction, scores) {
  const shown = (score) => datum(score, (model.areProbabilities ? percent : number)(score));
  if (!scores) return byId("answer").replaceChildren(datum(prediction, number(prediction)));
  const decided = datum(prediction, model.labels[prediction]);
  if (model.positive !== undefined) {
    byId("answer").replaceChildren(shown(scores[model.positive]));
    const threshold = model.threshold === null ? "" : `, at a threshold of ${percent(model.threshold)}`;
    return byId("decision").replaceChildren("Decision: ", decided, threshold);
  }
  byId("answer").replaceChildren(decided);
  for (const place of [...scores.keys()].sort((a, b) => scores[b] - scores[a])) {
    byId("classes").appendChild(document.createElement("li")).append(model.labels[place], shown(scores[place]));
  }
}

function warnOf(text, isAffected) {
  const affected = fields.filter(isAffected);
  for (const field of affected) byId(field.id + "-warning").textContent = text;
  return affected.length;
}

// `values` are the coded columns, in which a code for a missing cell is NaN.
function showWarnings(values) {
  const nOutside = warnOf("Beyond the training range.", (field, column) => {
    const [low, high] = JSON.parse(field.dataset.span) ?? [];
    // The range is shown rounded, and its own ends must pass.
    const slack = 1e-5 * (high - low);
    return values[column] < low - slack || values[column] > high + slack;
  });
  const nNew = warnOf("Training saw no other level, so this counts as the average.", (field) => field.options && field.value === "-1");
  warnOf("Never missing in training.", (field) => field.value === "" && !("gapKnown" in field.dataset));
  const nBlank = fields.filter((field) => field.value === "").length;
  byId("warnings").textContent = [
    nOutside + nNew ? `${counted(nOutside + nNew)} beyond what training saw, so the answer may be far off.` : "",
    nBlank ? `${counted(nBlank)} blank.` : "",
  ].join(" ").trim();
}

function update(body) {
  for (const element of document.querySelectorAll("main .warning[id], #decision, #classes")) element.replaceChildren();
  byId("answer").textContent = "–";
  for (const field of fields) field.setAttribute("aria-invalid", field.validity.badInput);
  const say = (text) => void (byId("decision").textContent = text);
  if (warnOf("This cannot be read.", (field) => field.validity.badInput)) return say("Correct the marked field.");
  if (fields.every((field) => field.value === "")) return say("Fill in the fields.");
  if (warnOf("This is needed.", (field) => field.validity.valueMissing)) return say("Fill in the marked field.");
  try {
    const tensors = run(body, new Map(fields.map((field) => [field.dataset.input, cell(field)])));
    const [values, [prediction], scores] = ["values", "prediction", "scores"].map((name) => tensors.get(model.results[name])?.data);
    if (![prediction, ...(scores ?? [])].every(Number.isFinite)) throw new Refusal("these values overflow");
    showAnswer(prediction, scores);
    showWarnings(values);
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    say(`No answer: ${error.message}.`);
  }
}

const ready = unpacked(model).then((body) => {
  for (const event of ["input", "change"]) form.addEventListener(event, () => update(body));
  // The event comes before the fields are cleared.
  form.addEventListener("reset", () => setTimeout(update, 0, body));
  form.addEventListener("submit", (event) => event.preventDefault());
  byId("typical")?.addEventListener("click", () => {
    for (const field of fields) field.value ||= field.dataset.typical;
    update(body);
  });
  update(body);
}, () => (byId("decision").textContent = "This browser is too old for the calculator."));
