apiVersion: example.com/v1
kind: Thing
metadata: {name: other}
spec: {seed: 12345678901234567890}
