program: trial.sh
command: [sh, '${program}', '${args_no_hyphens}']
parameters: {x: 1}
