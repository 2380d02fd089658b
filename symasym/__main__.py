from symasym.cli import program

program()
