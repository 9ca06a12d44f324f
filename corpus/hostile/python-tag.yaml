size: !!python/object/apply:builtins.len [[]]
