"""A user's own sitecustomize, which holds a trial at its fifth value of the metric, so that a test can kill or stop it just there.

Each trial is held once. GATE names a folder, in which each process notes its values.
"""

import os
import time

write, values = os.write, 0


def write_and_hold(descriptor, data):
    global values
    written = write(descriptor, data)
    if bytes(data[:9]) == b'{"Source"' and b'"%s":' % os.environ["ABLATE_METRIC"].encode() in data:
        values += 1
        trial = os.path.join(os.environ["GATE"], os.environ["ABLATE_TRIAL"])
        with open(trial, "w") as count:
            count.write(str(values))
        if values == 5 and not os.path.exists(trial + ".held"):
            open(trial + ".held", "w").close()
            time.sleep(600)
    return written


os.write = write_and_hold
