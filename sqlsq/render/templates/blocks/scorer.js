
// Scores one case as classify does. Each result keeps its unrounded figure in data-value.

// With 40 places, as a whole number.
function exactly(text) {
  const [, whole, fraction = "", power = 0] = text.match(/^([-+]?\d*)(?:\.(\d*))?(?:e([-+]?\d+))?$/i);
  const [digits, shift] = [BigInt(whole + fraction), Math.max(-400, 40 + Math.min(power, 400) - fraction.length)];
  return shift < 0 ? digits / 10n ** BigInt(-shift) : digits * 10n ** BigInt(shift);
}

function padded(moment, zeros) {
  const text = moment.replace("T", " ").replace(/\+00$/, "");
  return text + zeros.slice(text.length);
}

// By a field's kind: from text to something that === and < compare rightly.
const COMPARABLE = {
  choice: String,
  text: String,
  exact: exactly,
  double: Number,
  single: Number,
  date: String,
  time: (text) => padded(text, "00:00:00.000000000"),
  timestamp: (text) => padded(text, "0000-00-00 00:00:00.000000000"),
};
const ANY_OTHER = Symbol();

// Letter by letter, as DuckDB has it.
const foldedCase = (text) => [...text].map((letter) => [...letter.toLowerCase()][0]).join("");

// For a cell that is not missing.
const OPERATORS = {
  "=": (cell, [value]) => cell === value,
  "<>": (cell, [value]) => cell !== value,
  IN: (cell, values) => values.includes(cell),
  ">": (cell, [value], special) => cell > value && !special.includes(cell),
  "<=": (cell, [value], special) => cell <= value && !special.includes(cell),
  CONTAINS: (cell, [word]) => foldedCase(cell).includes(word),
  "NOT CONTAINS": (cell, [word]) => !foldedCase(cell).includes(word),
  "IS NULL": () => false,
  "IS NOT NULL": () => true,
};

function cellOf(field, control) {
  if (field.kind === "choice") {
    const others = field.has_others ? [ANY_OTHER] : [];
    return [...field.choices, ...others][control.selectedIndex] ?? null;
  }
  if (control.value === "") return null;
  const cell = COMPARABLE[field.kind](control.value);
  return field.kind === "single" ? Math.fround(cell) : cell;
}

class Case {
  constructor(fields, controls) {
    this.fields = fields;
    this.controls = controls;
    this.cells = fields.map((field, at) => cellOf(field, controls[at]));
  }

  meets([at, operator, values]) {
    const [cell, { kind, special }] = [this.cells[at], this.fields[at]];
    if (cell === null) return operator === "IS NULL";
    return OPERATORS[operator](cell, values.map(COMPARABLE[kind]), special.map(COMPARABLE[kind]));
  }

  adds({ weight, field, condition, centre, typical }) {
    const known = () => Number(this.fields[field].kind === "exact" ? this.controls[field].value : this.cells[field]);
    const x = condition ? Number(this.meets(condition)) : this.cells[field] === null ? typical : known();
    return x === null ? 0 : centre === null ? weight * x : weight * (x - centre) * (x - centre);
  }

  holds({ conditions, needed, terms, operator, threshold }) {
    if (!terms) return conditions.filter((each) => this.meets(each)).length >= needed;
    const sum = terms.reduce((total, term) => total + this.adds(term), 0);
    return operator === ">=" ? sum >= threshold : sum <= threshold;
  }

  // A field with what was entered in it.
  tell(at) {
    const control = this.controls[at];
    const entered = control.selectedOptions?.[0].text ?? control.value;
    return `${control.labels[0].textContent}: ${this.cells[at] === null ? "missing" : entered}`;
  }
}

// To about three digits, and at least to the unit.
const amount = (number) => fixed(number, Math.min(20, Math.max(0, 2 - Math.floor(Math.log10(Math.abs(number) || 1)))));

function byFirstRule(model, own) {
  const rule = model.rules.find((each) => own.holds(each.body));
  return rule ? { ...rule.outcome, rule: rule.text } : { reasons: [], rule: "None holds." };
}

// Votes are whole numbers, so that a tie is a tie.
function bySums(model, own) {
  const held = model.rules.filter((rule) => own.holds(rule.body));
  const reasons = model.influences && largestParts(model, own, new Set(held));
  if (model.multiplies) return { reasons, number: held.reduce((product, rule) => product * rule.factor, 1) };
  const sums = model.shifts.map((_, label) => held.reduce((sum, rule) => sum + BigInt(rule.votes[label] ?? 0), 0n));
  const unscaled = (sum) => Number(sum) / model.unit;
  if (!model.classes) return { reasons, number: unscaled(sums[0]) };
  const label = sums.indexOf(sums.reduce((most, sum) => (sum > most ? sum : most)));
  const odds = sums.map((sum, at) => unscaled(sum) * model.scale + model.shifts[at]);
  const evidence = odds.map((each) => Math.exp(each - Math.max(...odds)));
  const chances = evidence.map((each) => each / evidence.reduce((sum, part) => sum + part));
  const score = model.signs && unscaled(sums.reduce((sum, votes, at) => sum + BigInt(model.signs[at]) * votes, 0n));
  return { reasons, label, score, probability: chances[label], risk: chances[model.event] };
}

function largestParts(model, own, held) {
  const parts = model.fields.map(() => 0);
  for (const { rule, fields, ifHeld, ifMissed } of model.influences) {
    const failing = fields.filter(([, conditions]) => !conditions.length || !conditions.every((each) => own.meets(each)));
    if (held.has(model.rules[rule])) for (const [at] of fields) parts[at] += ifHeld;
    else for (const [at] of failing) parts[at] += ifMissed[failing.length - 1];
  }
  const raising = [...parts.keys()].filter((at) => parts[at] > 0);
  return raising.sort((a, b) => parts[b] - parts[a]).slice(0, model.mostReasons);
}

// Each is a value and its text.
function resultsOf(model, own) {
  const { label, number, score, risk, probability, reasons, rule } = (model.isList ? byFirstRule : bySums)(model, own);
  const worded = (value, format) => (value === undefined || value === null ? ["", "none"] : [value, format(value)]);
  return {
    prediction: model.classes ? worded(model.classes[label], () => model.verdicts[label]) : worded(number, amount),
    score: worded(score, (total) => total.toLocaleString("en", { maximumFractionDigits: 6 })),
    risk: worded(risk, percent),
    probability: worded(probability, percent),
    reasons: [reasons?.map((at) => model.fields[at].name).join(), reasons?.map((at) => own.tell(at)).join("\n") || "none"],
    rule: [rule, rule],
  };
}

for (const scorer of document.querySelectorAll(".scorer")) {
  const model = JSON.parse(scorer.dataset.scorer);
  const controls = [...scorer.querySelectorAll("input, select")];

  const show = () => {
    const results = resultsOf(model, new Case(model.fields, controls));
    // A browser hands on what it cannot read as empty, which would pass for a missing value.
    const isUnreadable = controls.some((control) => control.validity.badInput);
    for (const shown of scorer.querySelectorAll("[data-result]")) {
      [shown.dataset.value, shown.textContent] = isUnreadable ? ["", "?"] : results[shown.dataset.result];
    }
  };
  scorer.addEventListener("input", show);
  scorer.hidden = false;
  show();
}
