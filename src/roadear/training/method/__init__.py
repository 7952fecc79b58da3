"""The published method: a CRNN beside a pretrained frame encoder, trained in two stages on 10 s clips."""
