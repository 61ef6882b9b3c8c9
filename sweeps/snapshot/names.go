package snapshot

import (
	"path/filepath"
	"slices"
	"strings"

	"ablate/internal/disk"
	"ablate/internal/lazy"
)

// What a file or folder is for is judged by its name. The rules are here, and docs/programs.md lists them.

func ending(list string) func(name string) bool {
	endings := map[string]bool{}
	for word := range strings.FieldsSeq(list) {
		endings["."+word] = true
	}
	return func(name string) bool { return endings[strings.ToLower(filepath.Ext(name))] }
}

// matching tests a whole name against an expression, ignoring case.
func matching(expression string) func(name string) bool {
	compiled := lazy.Regexp(`(?i)^(` + expression + `)$`)
	return func(name string) bool { return compiled().MatchString(name) }
}

var (
	// IsSource reports whether a file is a program's text.
	IsSource = ending("py pyx pxd pyi sh bash zsh r jl lua m pl rb js mjs cjs ts go rs c h cc cpp cxx hpp hh cu cuh cl " +
		"f f90 f95 java kt scala swift cs hs ml zig mojo stan sql proto cmake mk")
	// IsWeights reports whether a file has an ending that frameworks save models under.
	IsWeights       = ending("pt pth ckpt h5 hdf5 keras safetensors pkl pickle joblib msgpack bin npz tar onnx pdparams")
	isConfiguration = ending("yaml yml json jsonnet libsonnet toml ini cfg conf gin lock pbtxt prototxt j2 jinja")
	isDocument      = ending("ipynb md rst tex bib pdf html svg docx pptx")
	isBuildFile     = matching(`makefile|cmakelists\.txt|requirements.*`)
	isKey           = ending("env envrc pem key p12 pfx jks ppk gpg netrc pypirc npmrc pgpass")
	isSecretName    = matching(`\.env\..*|id_(rsa|dsa|ecdsa|ed25519).*|kaggle\.json|.*(secret|credential|password|api.?key|service.?account).*|(.*[._-])?(token|keys?)(\.\w+)?`)
	isSecretSource  = matching(`(.*_)?(secrets?|credentials?|api_?keys?)\.\w+`)

	// IsResumePoint reports whether a name is one under which scripts save where they got to.
	IsResumePoint = matching(`(last|latest|resume|checkpoint|ckpt|snapshot|state|progress)([._-].*)?|.*[._-](last|latest|checkpoint|ckpt)(\.\w+)+|` +
		`(.*[._-])?(epoch|step|iter|checkpoint|ckpt|version)[_=-]?\d+.*`)
	// IsOutput reports whether a name is one under which scripts save what they made.
	IsOutput = matching(`(.*[._-])?(model|best|final|weights|net|out|outputs?|results?|metrics|scores|preds?|predictions|history|log|summary|table)([._-].*)?`)
	isResult = matching(`(.*[._-])?(out|outputs?|results?|scores|preds?|predictions|history|log|summary|table|trials)([._-].*)?\.json|metrics\.json`)

	// IsCache reports whether a name is one under which scripts save data that they have prepared.
	IsCache = matching(`(.*[._-])?(cached?|(pre)?processed|prepared|tokens|tokenized|features|embeddings|splits?|vocab)([._-].*)?`)

	// IsOutputFolder reports whether tools and scripts write into folders of this name by habit.
	IsOutputFolder = matching(`(.*[_-])?(out|outputs?|multirun|runs|logs?|results?|checkpoints?|ckpts?|saved?|saves|wandb|mlruns|tensorboard)([_-].*)?|` +
		`exps?|experiments|work_dirs?|artifacts|snapshots|plots|figures|tmp`)
	// IsRunFolder reports whether a folder is one that a tool made for its runs, and so holds no code of the project.
	IsRunFolder = matching(`wandb|mlruns|multirun|\.hydra|(checkpoint|version)[_-]\d+|.*\d{4}-?\d\d-?\d\d.*`)
	// IsDataFolder reports whether folders of this name hold data sets or pretrained weights.
	IsDataFolder   = matching(`(.*[._-])?(data|datasets?|corpus|corpora|downloads?|pretrained)([_-].*)?|hf_(cache|home)|.*mnist|cifar-?10.*`)
	isConfigFolder = matching(`conf|configs?|configurations?|cfgs?`)
	isEnvironment  = matching(`node_modules|site-packages|__pycache__|.*\.egg-info`)
)

// IsSecret reports whether a file's name says that it holds a key.
func IsSecret(name string) bool {
	if IsSource(name) {
		return isSecretSource(name)
	}
	return isKey(name) || isSecretName(name)
}

// IsEnvironment reports whether a folder belongs to a tool, as an environment, a cache or a home of ablate's does.
func IsEnvironment(dir string) bool {
	name := filepath.Base(dir)
	return strings.HasPrefix(name, ".") && !IsDataFolder(name) || isEnvironment(name) ||
		slices.ContainsFunc([]string{"pyvenv.cfg", "conda-meta", "CACHEDIR.TAG", "coordinator.json", ".ablate-coordinator"},
			func(mark string) bool { return disk.Exists(filepath.Join(dir, mark)) })
}

// Under reports whether any folder on a relative path has a name of some kind.
func Under(path string, kind func(string) bool) bool {
	return slices.ContainsFunc(strings.Split(filepath.Dir(path), "/"), kind)
}

// IsCode reports whether a path names source or configuration, rather than data or an earlier run's output.
func IsCode(path string) bool {
	switch name := filepath.Base(path); {
	case IsSource(name), isBuildFile(name):
		return true
	case !isConfiguration(name):
		return false
	case !strings.EqualFold(filepath.Ext(name), ".json"), Under(path, isConfigFolder):
		return true
	default: // JSON serves for everything
		return !isResult(name) && !IsResumePoint(name) && !Under(path, IsDataFolder) && (!Under(path, IsOutputFolder) || strings.Contains(name, "config"))
	}
}

var sweepKeys = lazy.Regexp(`(?m)^(parameters|rows|program|command|method):`)

// isSweepFile knows a sweep's other files, and those that `ablate best` prints, by two of their keys.
func isSweepFile(name string, content []byte) bool {
	return strings.Contains(filepath.Ext(name), "ml") && len(sweepKeys().FindAll(content, 2)) == 2 &&
		(strings.Contains(string(content), "parameters:") || strings.Contains(string(content), "rows:"))
}
