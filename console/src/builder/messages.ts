import { defineMessages } from "../language";
import { en } from "./messages/en";
import { ko } from "./messages/ko";

export const useBuilder = defineMessages(en, ko);
