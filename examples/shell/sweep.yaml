name: shell
program: ./descend.sh
command: ["${env}", "${program}", "${args_no_hyphens}"]
metric: {name: loss, goal: minimize}
parameters:
  rate: [0.01, 0.1, 0.5]
  steps: 20
