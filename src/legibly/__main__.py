from legibly.cli import main

main()
