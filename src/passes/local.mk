libpleat_a_SOURCES += src/analysis/atomics.c src/analysis/atomics.h src/analysis/heat.c src/analysis/heat.h
libpleat_a_SOURCES += src/analysis/stack_arguments.c src/analysis/stack_arguments.h
libpleat_a_SOURCES += src/passes/branches.c src/passes/nearby.c src/passes/outline/stack.c
libpleat_a_SOURCES += src/passes/outline/feed.c src/passes/outline/outline.c src/passes/outline/outline.h
libpleat_a_SOURCES += src/passes/outline/rewrite.c src/passes/outline/text.c src/passes/outline/weigh.c
