"""The baseline of live_load.py: for each camera, an ffmpeg process and a thread with its own YAMNet.

    python live_peer.py yamnet.tflite URL...

For each line on standard input, it prints the seconds that each camera has been heard for.
"""

import json
import subprocess
import sys
import threading

import numpy as np
from ai_edge_litert.interpreter import Interpreter

WINDOW, WINDOW_S = 15_600, 0.975


def listen(model_path: str, ffmpeg: subprocess.Popen, heard_s: list[float], number: int) -> None:
    model = Interpreter(model_path, num_threads=1)
    model.allocate_tensors()
    waveform, scores = model.get_input_details()[0]["index"], model.get_output_details()[0]["index"]
    while len(data := ffmpeg.stdout.read(2 * WINDOW)) == 2 * WINDOW:
        model.set_tensor(waveform, np.frombuffer(data, np.int16) / np.float32(32768))
        model.invoke()
        model.get_tensor(scores)
        heard_s[number] += WINDOW_S


def main() -> None:
    model_path, *urls = sys.argv[1:]
    heard_s, processes = [0.0] * len(urls), []
    try:
        for number, url in enumerate(urls):
            command = ["ffmpeg", "-v", "fatal", "-threads", "1", "-rtsp_transport", "tcp", "-i", url, "-vn"]
            command += ["-f", "s16le", "-ar", "16000", "-ac", "1", "-"]
            processes.append(subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE))
            arguments = (model_path, processes[-1], heard_s, number)
            threading.Thread(target=listen, args=arguments).start()
        for _ in sys.stdin:
            print(json.dumps(heard_s), flush=True)
    finally:
        for process in processes:
            process.kill()
            process.wait()


if __name__ == "__main__":
    main()
