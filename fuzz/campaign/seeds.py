"""Writes a target's seeds as a zip archive: python3 -m fuzz.campaign.seeds TARGET ARCHIVE"""

import sys
import zipfile

from fuzz.campaign.target import Target

if __name__ == "__main__":
    with zipfile.ZipFile(sys.argv[2], "w") as archive:
        for number, seed in enumerate(Target(sys.argv[1]).seeds()):
            archive.writestr(str(number), seed)
