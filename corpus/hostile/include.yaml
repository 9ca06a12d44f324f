token: !include canary.txt
