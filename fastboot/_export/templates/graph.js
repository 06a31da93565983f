// Runs a graph of ONNX's operators, as `packed` stores it. A tensor has a `shape`, and its `data` in row-major order.

const product = (sizes) => sizes.reduce((left, right) => left * right, 1);
const tensor = (shape, data = new Float64Array(product(shape))) => ({ shape, data });
const strides = (shape) => shape.map((_, axis) => product(shape.slice(axis + 1)));

class Refusal extends Error {}

// The graph, with a tensor in the place of each array's description.
async function unpacked(model) {
  const compressed = new Blob([Uint8Array.from(atob(model.bytes), (char) => char.charCodeAt(0))]);
  const stream = compressed.stream().pipeThrough(new DecompressionStream("deflate"));
  const bytes = new Uint8Array(await new Response(stream).arrayBuffer());
  return JSON.parse(JSON.stringify(model.body), (_, value) => {
    if (!Array.isArray(value?.shape)) return value;
    const data = new globalThis[value.type + "Array"](product(value.shape));
    const own = new Uint8Array(data.buffer), width = data.BYTES_PER_ELEMENT;
    for (let i = 0; i < own.length; i++) own[i] = bytes[value.start + (i % width) * data.length + Math.floor(i / width)];
    return tensor(value.shape, data);
  });
}

// The cells of `data` that a tensor of this shape has, if each axis moves through it by its step.
function strided(data, shape, steps) {
  let places = [0];
  shape.forEach((size, axis) => {
    const longer = [];
    for (const place of places) for (let i = 0; i < size; i++) longer.push(place + i * steps[axis]);
    places = longer;
  });
  return places.map((place) => data[place]);
}

// An operator on single cells, whose operands broadcast as NumPy's do.
const cellwise = (compute) => (operands) => {
  const rank = Math.max(...operands.map((operand) => operand.shape.length));
  const shapes = operands.map(({ shape }) => [...Array(rank - shape.length).fill(1), ...shape]);
  const result = tensor(shapes.reduce((most, shape) => most.map((size, axis) => (size === 1 ? shape[axis] : size))));
  const cells = shapes.map((shape, i) =>
    strided(operands[i].data, result.shape, strides(shape).map((step, axis) => (shape[axis] === 1 ? 0 : step))));
  result.data.forEach((_, i) => (result.data[i] = compute(...cells.map((data) => data[i]))));
  return result;
};

// Put what `compute` makes of each line along the axis in its place. `sizes` is the shape of that.
function along({ shape, data }, axis, sizes, compute) {
  const before = shape.slice(0, axis), after = shape.slice(axis).slice(1);
  const length = shape.at(axis), nNew = product(sizes), step = product(after);
  const result = tensor([...before, ...sizes, ...after]);
  for (let outer = 0; outer < product(before); outer++) {
    for (let inner = 0; inner < step; inner++) {
      const line = Array.from({ length }, (_, i) => data[(outer * length + i) * step + inner]);
      compute(line).forEach((value, i) => (result.data[(outer * nNew + i) * step + inner] = value));
    }
  }
  return result;
}

const sum = (values) => values.reduce((left, right) => left + right, 0);

function treeSums(cells, forest) {
  const sums = Array(forest.n_targets).fill(0), width = forest.leaves.shape[1];
  let firstLeaf = 0;
  forest.sizes.data.forEach((size, tree) => {
    let node = 0;
    while (node < size - 1) {
      const split = firstLeaf - tree + node, cell = cells[forest.inputs.data[split]];
      const isLow = Number.isNaN(cell) ? forest.are_gaps_low.data[split] : cell <= forest.edges.data[split];
      node = (isLow ? forest.lows : forest.highs).data[split];
    }
    const leaf = firstLeaf + node - (size - 1);
    for (let i = 0; i < width; i++) sums[forest.targets.data[tree] + i] += forest.leaves.data[leaf * width + i];
    firstLeaf += size;
  });
  return sums;
}

// Each takes the operands, the node's attributes, and all tensors so far.
const OPERATORS = {
  Add: cellwise((a, b) => a + b),
  Sub: cellwise((a, b) => a - b),
  Mul: cellwise((a, b) => a * b),
  Div: cellwise((a, b) => a / b),
  Sum: cellwise((...terms) => sum(terms)),
  Abs: cellwise(Math.abs),
  Floor: cellwise(Math.floor),
  Round: cellwise(Math.round),
  Log: cellwise(Math.log),
  Exp: cellwise(Math.exp),
  Tanh: cellwise(Math.tanh),
  Sigmoid: cellwise((x) => 1 / (1 + Math.exp(-x))),
  Relu: cellwise((x) => Math.max(x, 0)),
  Max: cellwise(Math.max),
  Min: cellwise(Math.min),
  Clip: cellwise((x, low, high) => Math.min(Math.max(x, low), high)),
  Where: cellwise((isTrue, a, b) => (isTrue ? a : b)),
  IsNaN: cellwise(Number.isNaN),
  Equal: cellwise((a, b) => a === b),
  Less: cellwise((a, b) => a < b),
  Greater: cellwise((a, b) => a > b),
  GreaterOrEqual: cellwise((a, b) => a >= b),
  And: cellwise((a, b) => a && b),
  Or: cellwise((a, b) => a || b),
  Identity: ([x]) => x,
  Cast: ([x], { to }) => (to === "float32" ? cellwise(Math.fround)([x]) : x),
  Unsqueeze: ([x, { data: [axis] }]) => tensor([...x.shape.slice(0, axis), 1, ...x.shape.slice(axis)], x.data),
  Squeeze: ([x, { data: [axis] }]) => tensor(x.shape.filter((_, other) => other !== axis), x.data),
  Reshape: ([x, { data }]) => tensor([...data].map((size) => (size < 0 ? x.data.length / -product(data) : size)), x.data),
  Transpose([x], { perm }) {
    const shape = perm.map((axis) => x.shape[axis]);
    return tensor(shape, strided(x.data, shape, perm.map((axis) => strides(x.shape)[axis])));
  },
  // Of columns, in one row.
  Concat: (columns) => tensor([1, columns.length], columns.map(({ data }) => data[0])),
  Gather: ([x, places], { axis = 0 }) => along(x, axis, places.shape, (line) => Array.from(places.data, (i) => line[i])),
  ReduceSum: ([x, { data: [axis] }]) => along(x, axis, [], (line) => [sum(line)]),
  MatMul: ([x, { shape: [, width], data }]) => along(x, -1, [width], (line) =>
    Array.from({ length: width }, (_, j) => line.reduce((total, value, i) => total + value * data[i * width + j], 0))),
  Softmax: ([x], { axis }) => along(x, axis, [x.shape.at(axis)], (line) => {
    const largest = Math.max(...line), odds = line.map((logit) => Math.exp(logit - largest)), total = sum(odds);
    return odds.map((share) => share / total);
  }),
  ArgMax: ([x], { axis }) => along(x, axis, [], (line) => [line.indexOf(Math.max(...line))]),
  ArgMin: ([x], { axis }) => along(x, axis, [], (line) => [line.indexOf(Math.min(...line))]),
  TreeEnsembleRegressor: ([x], forest) => along(x, 1, [forest.n_targets], (line) => treeSums(line, forest)),
  Scan(arrays, { body }, tensors) {
    const rows = Array.from({ length: arrays[0].shape[0] }, (_, row) => {
      arrays.forEach(({ shape: [, ...shape], data }, i) =>
        tensors.set(body.inputs[i], tensor(shape, data.subarray(row * product(shape), (row + 1) * product(shape)))));
      return run(body, tensors).get(body.outputs[0]);
    });
    return tensor([rows.length, ...rows[0].shape], rows.flatMap(({ data }) => [...data]));
  },
};

// Add each node's result to the map of `tensors`, which holds the inputs.
function run(body, tensors) {
  for (const [name, constant] of Object.entries(body.constants)) tensors.set(name, constant);
  for (const { kind, operands, result, attributes, refusal } of body.nodes) {
    const values = operands.map((name) => tensors.get(name));
    if (refusal && values[1].data.some(Boolean)) throw new Refusal(refusal);
    tensors.set(result, OPERATORS[kind](values, attributes, tensors));
  }
  return tensors;
}
