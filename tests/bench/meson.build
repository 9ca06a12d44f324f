executable('bare-fork', 'bare_fork.c')
