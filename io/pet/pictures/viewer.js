// The report's viewer. viewer.cpp writes the scene that it shows.
'use strict';

const dataElement = document.currentScript.previousElementSibling;
const scene = JSON.parse(dataElement.textContent);
const {shape, voxel, origin, marks} = scene;
const axisNames = 'xyz';
const border = 22;  // Around an image, where the marks hide nothing.
const margin = {
  left: 62 + border,
  top: 28 + border,
  right: 8 + border,
  bottom: 48 + border
};
const extent = axis => shape[axis] * voxel[axis];
const pixelsPerMm = Math.min(380 / Math.max(extent(0), extent(1)), 700 / extent(2));
const centre = (axis, index) => origin[axis] + index * voxel[axis];
const clamp = (value, low, high) => Math.min(high, Math.max(low, value));
const rounded = (value, digits = 3) => Number(value.toPrecision(digits));

const state = {
  layer: scene.layers[0],
  frame: scene.layers[0].frames.length - 1,
  at: scene.through
};

// The values

async function unpack(frame) {
  const packed = Uint8Array.from(atob(frame.data), letter => letter.charCodeAt(0));
  const stream = new Blob([packed]).stream().pipeThrough(new DecompressionStream('deflate'));
  const bytes = new Uint8Array(await new Response(stream).arrayBuffer());
  const count = bytes.length / 2;
  const bits = new Uint32Array(count);
  for (let j = 0; j < count; ++j) bits[j] = bytes[j] << 24 | bytes[count + j] << 16;
  return new Float32Array(bits.buffer);
}

const valuesOf = frame => frame.values ??= unpack(frame);
const valueAt = (values, [x, y, z]) => values[x + shape[0] * (y + shape[1] * z)];

function largestAlongY(values, [x, , z]) {
  let largest = -Infinity;
  for (let y = 0; y < shape[1]; ++y)
    largest = Math.max(largest, values[x + shape[0] * (y + shape[1] * z)]);
  return largest;
}

// The page

function add(parent, tag, properties = {}) {
  return parent.appendChild(Object.assign(document.createElement(tag), properties));
}

const root = Object.assign(document.createElement('div'), {id: 'viewer'});
const rows = [add(root, 'div', {className: 'controls'}), add(root, 'div', {className: 'controls'})];
const readout = add(root, 'p', {id: 'readout'});

function addControl(row, name, tag, properties, change) {
  const label = add(rows[row], 'label', {textContent: `${name} `});
  const control = add(label, tag, {id: name.replace(/ /g, '-'), ...properties});
  control.addEventListener('input', () => {
    if (control.value !== '') change(Number(control.value));
    show(control);
  });
  return control;
}

const layerChoice = addControl(0, 'show', 'select', {}, i => state.layer = scene.layers[i]);
scene.layers.forEach((layer, i) => add(layerChoice, 'option', {value: i, textContent: layer.name}));
const slider = (row, name, max, change) =>
    addControl(row, name, 'input', {type: 'range', max}, change);
const placeSliders =
    [0, 1, 2].map(axis => slider(0, axisNames[axis], shape[axis] - 1, i => state.at[axis] = i));
placeSliders[2].parentNode.hidden = shape[2] === 1;
const frameSlider = slider(0, 'frame', state.frame, i => state.frame = i);
const number = {
  type: 'number',
  step: 'any'
};
const lowInput = addControl(1, 'window from', 'input', number, value => state.layer.low = value);
const highInput = addControl(1, 'to', 'input', number, value => state.layer.high = value);

// It spans two decades each way from the first window.
for (const layer of scene.layers) layer.firstWidth = layer.high - layer.low;
const widthSlider = slider(1, 'width', 200, step => {
  state.layer.high = rounded(state.layer.low + state.layer.firstWidth * 10 ** (step / 50 - 2));
});
const anatomySlider = slider(1, 'anatomy', 100, () => {});
anatomySlider.value = scene.anatomy ? 30 : 0;
anatomySlider.parentNode.hidden = !scene.anatomy;

function addPanel([name, across, down, normal], projects) {
  const width = Math.max(1, Math.round(pixelsPerMm * extent(across)));
  const height = Math.max(1, Math.round(pixelsPerMm * extent(down)));
  const canvas = add(root, 'canvas', {
    id: projects ? 'projection' : name.toLowerCase(),
    width: margin.left + Math.max(width, 180) + margin.right,
    height: margin.top + height + margin.bottom,
    tabIndex: 0
  });
  const pick = event => {
    if (event.buttons !== 1) return;
    const zoom = canvas.width / canvas.clientWidth;
    for (const [axis, share] of [
             [across, (event.offsetX * zoom - margin.left) / width],
             [down, (event.offsetY * zoom - margin.top) / height]])
      state.at[axis] = clamp(Math.floor(share * shape[axis]), 0, shape[axis] - 1);
    show();
  };
  const page = (event, step) => {
    if (projects || !step || document.activeElement !== canvas) return;
    event.preventDefault();
    state.at[normal] = clamp(state.at[normal] + step, 0, shape[normal] - 1);
    show();
  };
  canvas.addEventListener('pointerdown', pick);
  canvas.addEventListener('pointermove', pick);
  canvas.addEventListener('wheel', event => page(event, Math.sign(event.deltaY)));
  canvas.addEventListener('keydown', event => page(event, {ArrowUp: -1, ArrowDown: 1}[event.key]));
  return {name, across, down, normal, projects, width, height, canvas};
}

const [transverse, sagittal, coronal] = scene.planes;
const panels = [addPanel(transverse)];
if (shape[2] > 1) panels.push(addPanel(sagittal), addPanel(coronal), addPanel(coronal, true));
const bar = root.insertBefore(document.createElement('canvas'), panels[0].canvas);
Object.assign(bar, {id: 'bar', width: 700, height: 44}).style.display = 'block';

// Drawing

function ticks(low, high, most) {
  const rough = Math.abs(high - low) / clamp(most, 1, 10);
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = power * [1, 2, 5, 10].find(factor => factor * power >= rough);
  const first = Math.ceil(Math.min(low, high) / step);
  return Array.from({length: 12}, (_, i) => rounded((first + i) * step, 9))
      .filter(tick => tick <= Math.max(low, high));
}

function penOf(canvas) {
  const pen = canvas.getContext('2d');
  pen.resetTransform();
  pen.clearRect(0, 0, canvas.width, canvas.height);
  return Object.assign(pen, {
    font: '13px sans-serif',
    textAlign: 'center',
    textBaseline: 'middle',
    fillStyle: '#1c1c1c',
    imageSmoothingEnabled: false
  });
}

const shareOf = (value, {low, high}) => clamp((value - low) / (high - low), 0, 1) || 0;

function slicePixels({across, down, projects}, values, anatomy) {
  const pixels = new ImageData(shape[across], shape[down]);
  const mix = projects || !anatomy ? 0 : anatomySlider.value / 100;
  const at = [...state.at];
  let byte = 0;
  for (at[down] = 0; at[down] < shape[down]; ++at[down]) {
    for (at[across] = 0; at[across] < shape[across]; ++at[across]) {
      const value = projects ? largestAlongY(values, at) : valueAt(values, at);
      const grey = mix && 255 * shareOf(valueAt(anatomy, at), scene.anatomy);
      for (const part of scene.colours[Math.round(255 * shareOf(value, state.layer))])
        pixels.data[byte++] = (1 - mix) * part + mix * grey;
      pixels.data[byte++] = 255;
    }
  }
  const image = new OffscreenCanvas(pixels.width, pixels.height);
  image.getContext('2d').putImageData(pixels, 0, 0);
  return image;
}

function drawPanel(panel, values, anatomy) {
  const {name, across, down, normal, projects, width, height, canvas} = panel;
  const pen = penOf(canvas);
  pen.translate(margin.left, margin.top);
  const place = `${axisNames[normal]} = ${centre(normal, state.at[normal]).toFixed(1)} mm`;
  pen.fillText(
      projects ? 'Maximum along y' : `${name}, ${place}`, Math.max(width, 100) / 2, -border - 12);
  const pixel = (axis, mm) => (mm - centre(axis, -0.5)) * pixelsPerMm;
  const ticksOf = (axis, most) => ticks(centre(axis, -0.5), centre(axis, shape[axis] - 0.5), most);
  for (const tick of ticksOf(across, width / 45)) {
    pen.fillRect(pixel(across, tick), height + border, 1, 5);
    pen.fillText(tick, pixel(across, tick), height + border + 14);
  }
  pen.fillText(`${axisNames[across]} (mm)`, width / 2, height + border + 34);
  pen.textAlign = 'right';
  for (const tick of ticksOf(down, clamp(height / 15, 2, 8))) {
    pen.fillRect(-border - 5, pixel(down, tick), 5, 1);
    pen.fillText(tick, -border - 8, pixel(down, tick));
  }
  pen.textAlign = 'center';
  pen.rotate(-Math.PI / 2);
  pen.fillText(`${axisNames[down]} (mm)`, -height / 2, -border - 50);
  pen.rotate(Math.PI / 2);

  pen.fillStyle = '#3c3c3c';
  pen.fillRect(-border, -border, width + 2 * border, height + 2 * border);
  pen.drawImage(slicePixels(panel, values, anatomy), 0, 0, width, height);
  pen.fillStyle = '#82dcff';
  for (const end of [0, 1]) {
    pen.fillText(marks[across][end], end * (width + border) - border / 2, height / 2);
    pen.fillText(marks[down][end], width / 2, end * (height + border) - border / 2);
  }
  const [x, y] = [across, down].map(axis => pixel(axis, centre(axis, state.at[axis])));
  for (const side of [-16, 8]) {
    pen.fillRect(x + side, y, 8, 1);
    pen.fillRect(x, y + side, 1, 8);
  }
}

function drawBar() {
  const {low, high, units, name} = state.layer;
  const pen = penOf(bar);
  pen.translate(margin.left, 2);
  for (const tick of ticks(low, high, 5)) {
    const x = 383 * shareOf(tick, state.layer);
    pen.fillRect(x, 16, 1, 4);
    pen.fillText(tick, x, 30);
  }
  pen.textAlign = 'left';
  pen.fillText(units || name, 392, 8);
  pen.fillRect(-1, -1, 386, 18);
  // With an anatomy, the bar goes from over its black at the top to over its white at the bottom.
  const mix = anatomySlider.value / 100;
  for (let i = 0; i < 384 * 16; ++i) {
    const [x, y] = [i >> 4, i % 16];
    const colour = scene.colours[Math.round(x * 255 / 383)];
    pen.fillStyle = `rgb(${colour.map(part => (1 - mix) * part + mix * 17 * y)})`;
    pen.fillRect(x, y, 1, 1);
  }
}

// The control that is being edited keeps its text.
let latest = 0;
async function show(edited) {
  const turn = ++latest;
  const {layer, at} = state;
  const frame = layer.frames[Math.min(state.frame, layer.frames.length - 1)];
  const values = await valuesOf(frame);
  const anatomy = scene.anatomy && await valuesOf(scene.anatomy.frames[0]);
  if (turn !== latest) return;
  const width = 100 + 50 * Math.log10((layer.high - layer.low) / layer.firstWidth);
  for (const [control, value] of [
           [lowInput, rounded(layer.low)], [highInput, rounded(layer.high)], [widthSlider, width],
           [frameSlider, state.frame],
           ...placeSliders.map((control, axis) => [control, at[axis]])]) {
    if (control !== edited) control.value = value;
  }
  frameSlider.parentNode.hidden = layer.frames.length === 1;
  for (const panel of panels) drawPanel(panel, values, anatomy);
  drawBar();
  const place = at.map((index, axis) => centre(axis, index).toFixed(1)).join(', ');
  readout.textContent = `At (${place}) mm${frame.label && ', '}${frame.label}: ` +
      `${rounded(valueAt(values, at))} ${layer.units}`;
}

add(root, 'p', {
  textContent: 'Click or drag in a slice to move the others. After a click, the wheel and the ' +
      'arrow keys page through it.'
});
show().then(() => {
  dataElement.previousElementSibling.hidden = true;
  dataElement.before(root);
});
