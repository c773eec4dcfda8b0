"""Takes documents more slowly than loadstone makes them."""

import sys
import time

import loadstone

for document in loadstone.load(sys.argv[1]):
    time.sleep(0.002)
    print(document.id)
