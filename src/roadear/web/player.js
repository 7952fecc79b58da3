// A clip's spectrogram with axes, marked events and a playhead, and its playback. Styled by theme.css.

const CLIP_RATE = 16000;
const PLAYBACK_RMS = 0.125;
const MOST_GAIN = 300;

export class ClipPlayer {
  static #context = null;
  #draw;
  #buffer = null;
  #source = null;
  #offset = 0;
  #startedAt = 0;
  #loads = 0;

  /** Fills the element `root`. `draw` is `drawSpectrogram`, passed in so that this file imports nothing. */
  constructor(root, draw) {
    this.#draw = draw;
    this.root = root;
    root.classList.add("player");
    this.frequencies = playerPart(root, "div", "player-frequencies");
    this.plot = playerPart(root, "div", "player-plot");
    this.canvas = playerPart(this.plot, "canvas");
    this.marks = playerPart(this.plot, "div");
    this.playhead = playerPart(this.plot, "div", "player-playhead");
    this.message = playerPart(this.plot, "p", "player-message");
    this.times = playerPart(root, "div", "player-times");
    const controls = playerPart(root, "div", "player-controls");
    this.button = playerPart(controls, "button");
    this.readout = playerPart(controls, "span");
    this.frequencies.ariaHidden = this.times.ariaHidden = "true";
    Object.assign(this.plot, { role: "slider", ariaLabel: "Position in the spectrogram", tabIndex: 0 });

    this.button.addEventListener("click", () => this.toggle());
    this.plot.addEventListener("click", (click) => {
      const box = this.plot.getBoundingClientRect();
      this.seek(((click.clientX - box.left) / box.width) * this.duration);
    });
    this.plot.addEventListener("keydown", (press) => {
      const step = { ArrowLeft: -1, ArrowRight: 1 }[press.key];
      if (step) this.seek(this.position + step);
    });
    this.clear("");
  }

  get duration() {
    return this.#buffer?.duration ?? 0;
  }

  get position() {
    const played = this.#source ? ClipPlayer.#context.currentTime - this.#startedAt : 0;
    return Math.min(this.#offset + played, this.duration);
  }

  /** Drops the clip, and any that is still loading, and shows `message` in its place. */
  clear(message) {
    this.#loads++;
    this.pause();
    this.#buffer = null;
    this.#offset = this.canvas.width = 0;
    for (const part of [this.frequencies, this.marks, this.times]) part.replaceChildren();
    this.message.textContent = message;
    this.#show();
  }

  /**
   * Shows an audio file, given as an ArrayBuffer or a promise of one. `marks` are {start, end, name, colour},
   * in seconds from the start of the clip. The time axis counts from the first of them.
   */
  async load(bytes, marks) {
    this.clear("Loading the clip…");
    const load = this.#loads;
    let buffer;
    try {
      buffer = await new OfflineAudioContext(1, 1, CLIP_RATE).decodeAudioData(await bytes);
    } catch (error) {
      if (load === this.#loads) this.clear(`The clip cannot be shown: ${error.message}`);
      return;
    }
    if (load !== this.#loads) return;
    this.#buffer = buffer;
    this.message.textContent = "";
    normaliseLoudness(buffer.getChannelData(0));
    for (const { hz, height } of this.#draw(this.canvas, buffer.getChannelData(0), CLIP_RATE)) {
      playerPart(this.frequencies, "span", "", hz < 1000 ? `${hz} Hz` : `${hz / 1000} kHz`).style.bottom =
        `${100 * height}%`;
    }
    for (const { start, end, name, colour } of marks) {
      const mark = playerPart(this.marks, "div", "player-mark");
      Object.assign(mark.style, { left: this.#share(start), width: this.#share(end - start), color: colour });
      playerPart(playerPart(mark, "span"), "b", "", name);
    }
    const zero = marks[0]?.start ?? 0;
    const step = [1, 2, 5, 10, 30].find((seconds) => this.duration / seconds <= 8) ?? 60;
    for (let time = -Math.floor(zero / step + 1e-3) * step; zero + time <= this.duration; time += step) {
      const sign = time < 0 ? "−" : time > 0 ? "+" : "";
      playerPart(this.times, "span", "", `${sign}${Math.abs(time)} s`).style.left = this.#share(zero + time);
    }
    this.#show();
  }

  toggle() {
    if (this.#source) this.pause();
    else this.play();
  }

  play() {
    if (!this.#buffer || this.#source) return;
    const context = (ClipPlayer.#context ??= new AudioContext());
    context.resume();
    const source = (this.#source = new AudioBufferSourceNode(context, { buffer: this.#buffer }));
    source.connect(context.destination);
    source.onended = () => {
      this.pause();
      this.seek(0);
    };
    source.start(0, this.#offset);
    this.#startedAt = context.currentTime;
    const follow = () => {
      this.#show();
      if (this.#source === source) requestAnimationFrame(follow);
    };
    follow();
  }

  pause() {
    if (!this.#source) return;
    this.#offset = this.position;
    this.#source.onended = null;
    this.#source.stop();
    this.#source = null;
    this.#show();
  }

  seek(seconds) {
    const playing = this.#source;
    this.pause();
    this.#offset = Math.min(Math.max(seconds, 0), this.duration);
    if (playing) this.play();
    this.#show();
  }

  #share(seconds) {
    return `${(100 * seconds) / (this.duration || 1)}%`;
  }

  #show() {
    const [position, duration] = [this.position.toFixed(1), this.duration.toFixed(1)];
    const action = this.#source ? "Pause" : "Play";
    this.root.dataset.state = this.#source ? "playing" : this.#buffer ? "paused" : "empty";
    this.playhead.style.left = this.#share(this.position);
    Object.assign(this.plot, { ariaValueNow: position, ariaValueMax: duration });
    this.readout.textContent = this.#buffer ? `${position} / ${duration} s` : "";
    this.button.disabled = !this.#buffer;
    // Replacing the text between a press and its release would lose the click.
    if (this.button.textContent !== action) this.button.textContent = action;
  }
}

function playerPart(parent, tag, className = "", textContent = "") {
  return parent.appendChild(Object.assign(document.createElement(tag), { className, textContent }));
}

/** Brings the loudest quarter second of every clip to one level, short of clipping: cameras' gains differ. */
function normaliseLoudness(samples) {
  const mean = samples.reduce((sum, sample) => sum + sample, 0) / samples.length;
  const span = CLIP_RATE / 4;
  let [energy, loudest, peak] = [0, 0, 0];
  for (let n = 0; n < samples.length; n++) {
    samples[n] -= mean;
    energy += samples[n] ** 2 - (n < span ? 0 : samples[n - span] ** 2);
    loudest = Math.max(loudest, energy);
    peak = Math.max(peak, Math.abs(samples[n]));
  }
  const gain = Math.min(PLAYBACK_RMS / Math.sqrt(loudest / span), 0.98 / peak, MOST_GAIN);
  for (let n = 0; n < samples.length; n++) samples[n] *= gain;
}
